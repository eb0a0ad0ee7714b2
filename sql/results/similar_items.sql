{% from 'macros/similarity.sql' import statistics %}
{% set allowed = tables.allowed | default(none) %}
{% set order = 'order by similar_pairs.score * allowed.boost desc, similar_pairs.rank' if rules.boost else 'order by similar_pairs.rank' %}
-- Each item's nearest neighbours among those that a list may hold. One row per item and rank.
select
    cast({{ model }} as {{ text }}) as model, pairs.item_id,
{% if allowed %}
    cast(row_number() over (partition by pairs.item_id order by pairs.rank) as integer) as rank,
{% else %}
    pairs.rank,
{% endif %}
    similar_item.item_id as similar_id, pairs.score,
    {{ statistics('pairs.together', 'nullif(pairs.users, 0)', 'nullif(similar_item.users, 0)', 'population.total') }},
{% if further | default(false) %}
    case when pairs.is_further then 'cooccurrence' else {{ source }} end as source
{% else %}
    cast({{ source }} as {{ text }}) as source
{% endif %}
from (
    select
        items.item_id, items.users, similar_pairs.similar_key, similar_pairs.together,{{ ' similar_pairs.is_further,' if further | default(false) else '' }}
{% if allowed %}
        similar_pairs.score * allowed.boost as score,
        allowed.category,
        row_number() over (partition by items.item_id, allowed.category {{ order }}) as place,
        row_number() over (partition by items.item_id {{ order }}) as rank
{% else %}
        similar_pairs.score, similar_pairs.rank
{% endif %}
    from {{ tables.similar }} as similar_pairs
    join {{ tables.items }} as items on items.item_key = similar_pairs.item_key
{% if allowed %}
    join {{ allowed }} as allowed on allowed.item_key = similar_pairs.similar_key
{% endif %}
) as pairs
join {{ tables.items }} as similar_item on similar_item.item_key = pairs.similar_key
cross join {{ tables.population }} as population
{% if allowed and rules.max_per_category %}
where pairs.category is null or pairs.place <= {{ rules.max_per_category }}
{% endif %}
{% if in_order is defined and dialect == 'duckdb' %}
order by pairs.item_id, pairs.rank
{% endif %}
