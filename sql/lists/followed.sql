{% set row, col = top_k.row, top_k.col %}
-- One list followed by another, with no item twice and no category over its cap. One row per list and rank.
with merged as (
{% if first %}
    select {{ row }}, {{ col }}, 1 as part, rank, score, source
    from {{ first }} as first_lists
    union all
{% endif %}
    select {{ row }}, {{ col }}, 2 as part, rank, score, source
    from {{ second }} as second_lists
{% if first %}
    where not exists (
        select 1
        from {{ first }} as first_lists
        where first_lists.{{ row }} = second_lists.{{ row }} and first_lists.{{ col }} = second_lists.{{ col }}
    )
{% endif %}
),

{% if top_k.per_category %}
placed as (
    select
        merged.*,
        allowed.category,
        row_number() over (partition by merged.{{ row }}, allowed.category order by part, rank) as place
    from merged
    join {{ top_k.allowed }} as allowed on allowed.item_key = merged.{{ col }}
),

{% endif %}
numbered as (
    select
        {{ row }},
        {{ col }},
        score,
        source,
{% if most %}
        part,
        row_number() over (partition by {{ row }}, part order by rank) as place_in_part,
{% endif %}
        row_number() over (partition by {{ row }} order by part, rank) as rank
{% if top_k.per_category %}
    from placed
    where category is null or place <= {{ top_k.per_category }}
{% else %}
    from merged
{% endif %}
)

select {{ row }}, {{ col }}, cast(rank as integer) as rank, score, source
from numbered
where rank <= {{ top_k.k }}
{% if most %}
    and (part = 1 or place_in_part <= {{ most }})
{% endif %}
