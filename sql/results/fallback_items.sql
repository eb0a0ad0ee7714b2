{% from 'macros/exact.sql' import rounded %}
{% set allowed = tables.allowed | default(none) %}
{% set score %}(greatest(items.popularity, 1e-9){{ ' * allowed.boost' if allowed else '' }}){% endset %}
-- The list for someone with no history. One row per rank.
with eligible as (
    select
        items.item_key,
{% if allowed and rules.max_per_category %}
        allowed.category,
        row_number() over (partition by allowed.category order by {{ rounded(score) }} desc, items.item_key) as place,
{% endif %}
        {{ rounded(score) }} as score
    from {{ popular }} as items
{% if allowed %}
    join {{ allowed }} as allowed using (item_key)
{% endif %}
    where items.users > 0 or items.in_catalog
),

ranked as (
    select item_key, score, row_number() over (order by score desc, item_key) as rank
    from eligible
{% if allowed and rules.max_per_category %}
    where category is null or place <= {{ rules.max_per_category }}
{% endif %}
)

select
    cast({{ model }} as {{ text }}) as model,
    cast(ranked.rank as integer) as rank,
    items.item_id,
    ranked.score
from ranked
join {{ tables.items }} as items using (item_key)
where ranked.rank <= {{ n }}
{% if in_order is defined and dialect == 'duckdb' %}
order by ranked.rank
{% endif %}
