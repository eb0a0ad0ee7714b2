{% set salt %}{{ seed }} || ':' || cast(user_id as {{ text }}){% endset %}
{% set salted_item %}{{ salt }} || ':' || cast(item_id as {{ text }}){% endset %}
-- Shuffle the items that each user took to the target, by a seeded hash. One row per event, with the part that holds it out, or 0.
with reached as (
    select distinct user_id, item_id
    from {{ events }} as events
    left join {{ types }} as types on types.event = events.event
    where user_id is not null and coalesce(types.is_target, true)
),

shuffled as (
    select
        user_id,
        item_id,
        {{ text_hash(salt) }} as luck,
        row_number() over (partition by user_id order by {{ text_hash(salted_item) }}, {{ by_bytes('item_id') }}) as place,
        count(*) over (partition by user_id) as places
    from reached
)

select
    events.*,
    case
        when shuffled.place is null then 0
{% if keeps_steps %}
        -- The views and carts that led to a held-out purchase stay, as they would have been known before it.
        when not types.is_target and events.rating is null and coalesce(types.role, 'browsing') in ('browsing', 'intent') then 0
{% endif %}
{% if folds %}
        else 1 + mod(shuffled.place + shuffled.luck, {{ folds }})
{% else %}
        -- Most buyers buy once, so luck rounds their share: holding out one for each would leave nothing to learn from.
        when shuffled.place <= shuffled.places * {{ share }} + shuffled.luck / {{ 4294967296.0 }} then 1
        else 0
{% endif %}
    end as part
from {{ events }} as events
left join shuffled on shuffled.user_id = events.user_id and shuffled.item_id = events.item_id
left join {{ types }} as types on types.event = events.event
