{% set best_first = 'order by score desc, rank' if top_k.boosted else 'order by rank' %}
-- Some items' stored neighbours, less those that their lists may not hold. One row per item and rank.
with eligible as (
    select
        pairs.item_key,
        pairs.similar_key,
        pairs.rank,
        pairs.score{{ ' * allowed.boost as score' if top_k.boosted else '' }},
{% if top_k.per_category %}
        allowed.category,
{% endif %}
        pairs.source,
        pairs.together
    from {{ neighbors.stored }} as pairs
    join {{ owners }} as owners on owners.item_key = pairs.item_key
{% if top_k.allowed %}
    join {{ top_k.allowed }} as allowed on allowed.item_key = pairs.similar_key
{% endif %}
{% if top_k.only %}
    join {{ top_k.only }} as wanted on wanted.item_key = pairs.item_key and wanted.similar_key = pairs.similar_key
{% endif %}
),

{% if top_k.per_category %}
placed as (
    select *, row_number() over (partition by item_key, category {{ best_first }}) as place
    from eligible
),

{% endif %}
numbered as (
    select *, row_number() over (partition by item_key {{ best_first }}) as position
{% if top_k.per_category %}
    from placed
    where category is null or place <= {{ top_k.per_category }}
{% else %}
    from eligible
{% endif %}
)

select
    item_key,
    similar_key,
    cast(position as integer) as rank,
    score,
    source,
    together
from numbered
where position <= {{ top_k.k }}
