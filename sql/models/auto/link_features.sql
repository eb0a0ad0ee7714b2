{% from 'macros/blend.sql' import coarse %}
{% from 'macros/exact.sql' import on_grid %}
{% set names = ['inflow', 'cohesion', 'predictability'] if ease else ['inflow', 'cohesion'] %}
-- The items' features, and where each stands among the links. One row per item.
-- An item that everything points to, or that sits in a tight cluster, gathers more score than it earns.
with inflows as (
    select links.similar_key as item_key, sum({{ on_grid('links.score * ours.users / greatest(theirs.users, 1)') }}) as total
    from {{ graph }} as links
    join {{ items }} as ours on ours.item_key = links.item_key
    join {{ items }} as theirs on theirs.item_key = links.similar_key
    group by links.similar_key
),

cohesions as (
    select item_key, sum({{ on_grid('score * score') }}) as total
    from {{ graph }} as links
    group by item_key
),

{% if ease %}
predictabilities as (
    select links.similar_key as item_key, sum({{ on_grid('links.score * links.score * ours.users / greatest(theirs.users, 1)') }}) as total
    from {{ ease }} as links
    join {{ items }} as ours on ours.item_key = links.item_key
    join {{ items }} as theirs on theirs.item_key = links.similar_key
    where links.score > 0
    group by links.similar_key
),

{% endif %}
counted as (
    select
        items.item_key,
        items.users,
{% if ease %}
        coalesce(predictabilities.total, 0) as predictability,
{% endif %}
        coalesce(inflows.total, 0) as inflow,
        coalesce(cohesions.total, 0) as cohesion
    from {{ items }} as items
{% if ease %}
    left join predictabilities on predictabilities.item_key = items.item_key
{% endif %}
    left join inflows on inflows.item_key = items.item_key
    left join cohesions on cohesions.item_key = items.item_key
),

typical as (
    select
{% for name in names %}
{% set mean %}sum({{ name | identifier }} * (users + 1)) / sum(users + 1){% endset %}
        {{ coarse(mean) }} as {{ name | identifier }}{{ '' if loop.last else ',' }}
{% endfor %}
    from counted
)

select
{% for name in names %}
    ln(counted.{{ name | identifier }} / typical.{{ name | identifier }} + {{ 0.02 }}) as {{ name | identifier }},
{% endfor %}
    item_features.*
from {{ item_features }} as item_features
join counted on counted.item_key = item_features.item_key
cross join typical
