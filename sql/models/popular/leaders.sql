{% from 'macros/exact.sql' import rounded %}
-- The 2^level best-sellers that a list may hold. One row per level and item.
with eligible as (
    select
        items.item_key,
        -- A catalogue item with no users yet comes after all that have some.
        greatest(items.popularity, 1e-9) as popularity,
        {{ 'allowed.boost' if top_k.boosted else 1 }} as boost,
        {{ 'allowed.category' if top_k.per_category else 'cast(null as integer)' }} as category
    from {{ items }} as items
{% if top_k.allowed %}
    join {{ top_k.allowed }} as allowed on allowed.item_key = items.item_key
{% endif %}
    where items.users > 0{{ ' or items.in_catalog' if with_unused else '' }}
),

{% set order = 'order by ' ~ rounded('(popularity * boost)') ~ ' desc, item_key' %}
placed as (
    select
        item_key,
        popularity,
{% if top_k.per_category %}
        category,
        row_number() over (partition by category {{ order }}) as in_category,
{% endif %}
        row_number() over ({{ order }}) as place
    from eligible
),

{% if top_k.per_category %}
-- With a cap on categories, a list may need the leaders of each leading category.
led as (
    select placed.*, min(place) over (partition by category) as leader
    from placed
),

spread as (
    select item_key, popularity, greatest(in_category, dense_rank() over (order by leader)) as place
    from led
),

{% endif %}
levels as (
    select distinct level from {{ depths }} as depths
)

select levels.level, placed.item_key, placed.popularity
from levels
join {{ 'spread as placed' if top_k.per_category else 'placed' }} on placed.place <= pow(2, levels.level)
