-- Some items of the sampled users, with their titles. One row per user and item, up to a few a user.
with placed as (
    select
        sampled.user_id,
        shown.user_key,
        shown.item_key,
        {{ 'shown.is_fill' if kind == 'list' else 'false as is_fill' }},
        count(*) over (partition by shown.user_key) as total,
        row_number() over (
            partition by shown.user_key
            order by {{ {'list': 'shown.rank, ', 'history': 'shown.time desc nulls last, ', 'test': ''}[kind] }}shown.item_key
        ) as place
    from {{ shown }} as shown
    join {{ sampled }} as sampled on sampled.user_key = shown.user_key
)

select
    placed.user_id,
    placed.total,
    placed.is_fill,
    {{ 'truth.item_key is not null' if truth else 'false' }} as is_hit,
    coalesce({{ 'titles.title, ' if titles else '' }}cast(items.item_id as {{ text }}), '(an item that is new)') as title
from placed
left join {{ items }} as items on items.item_key = placed.item_key
{% if truth %}
left join {{ truth }} as truth on truth.user_key = placed.user_key and truth.item_key = placed.item_key
{% endif %}
{% if titles %}
left join {{ titles }} as titles on cast(titles.item_id as {{ text }}) = cast(items.item_id as {{ text }})
{% endif %}
where placed.place <= {{ most }}
order by placed.user_key, placed.place
