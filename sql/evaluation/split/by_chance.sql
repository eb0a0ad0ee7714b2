{% macro as_text(column) %}cast({{ column }} as {{ text }}){% endmacro %}
{% set unit %}{% if whole_baskets %}coalesce({{ as_text('basket_id') }}, {{ as_text('item_id') }}){% else %}{{ as_text('item_id') }}{% endif %}{% endset %}
-- Shuffle each user's {{ 'baskets' if whole_baskets else 'items' }} by a seeded hash. One row per event, with the part that holds it out, or 0.
-- A unit's events stay together, so a held-out purchase is not given away by its view.
with units as (
    select events.*, {{ unit }} as unit, {{ seed }} || ':' || {{ as_text('user_id') }} as salt
    from {{ events }} as events
),

shuffled as (
    select
        units.*,
        dense_rank() over (
            partition by user_id order by {{ text_hash("salt || ':' || unit") }}, {{ by_bytes('unit') }}
        ) as place
    from units
),

sized as (
    select shuffled.*, max(place) over (partition by user_id) as places
    from shuffled
)

select
    sized.*,
    case
        when user_id is null then 0
{% if folds %}
        -- Deal them out like cards, each user from a fold of their own, so that folds are about equal.
        else 1 + mod(place + {{ text_hash('salt') }}, {{ folds }})
{% else %}
        -- At least one is held out, and at least one is left.
        when place <= least(greatest(floor(places * {{ share }} + 0.5), 1), places - 1) then 1
        else 0
{% endif %}
    end as part
from sized
