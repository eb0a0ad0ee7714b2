{% from 'macros/exact.sql' import rounded %}
{% set popularity %}greatest(items.popularity, 1e-9){% endset %}
{% set boosted %}({{ popularity }} * allowed.boost){% endset %}
-- The 2^level most popular items that a list may hold. One row per level and item.
with placed as (
    select
        -- An item with no users yet scores just above 0.
        items.item_key, {{ popularity }} as popularity,{{ ' allowed.category,' if top_k.per_category else '' }}
        row_number() over (order by {{ rounded(boosted if top_k.boosted else popularity) }} desc, items.item_key) as place
    from {{ items }} as items
{% if top_k.allowed %}
    join {{ top_k.allowed }} as allowed on allowed.item_key = items.item_key
{% endif %}
    where items.users > 0{{ ' or items.in_catalog' if with_unused else '' }}
){% if top_k.per_category %},

-- With a cap on categories, a list may need the leaders of each leading category.
led as (
    select
        item_key,
        popularity,
        row_number() over (partition by category order by place) as in_category,
        min(place) over (partition by category) as leader
    from placed
),

spread as (
    select item_key, popularity, greatest(in_category, dense_rank() over (order by leader)) as place
    from led
){% endif +%}

select levels.level, placed.item_key, placed.popularity
from (select distinct level from {{ depths }} as depths) as levels
join {{ 'spread as placed' if top_k.per_category else 'placed' }} on placed.place <= pow(2, levels.level)
