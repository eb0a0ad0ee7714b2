{# The second part of top_k.sql: the candidates that may be kept, and the score that ranks them. #}
{% set row, col, where = top_k.row, top_k.col, where_and() %}
{% set kept = keep | default([]) %}
eligible as (
    select
        candidates.{{ row }}, candidates.{{ col }},{% for column in kept %} candidates.{{ column }},{% endfor %}{{ ' allowed.category,' if top_k.per_category else '' }}{{ ' candidates.score,' if top_k.divisors else '' }}
{% if top_k.divisors %}
        candidates.score / (row_divisors.as_row + col_divisors.as_col) as rank_score
{% elif top_k.boosted %}
        case
            when candidates.score < 0 then candidates.score / allowed.boost
            else candidates.score * allowed.boost
        end as rank_score
{% elif product is defined %}
        candidates.score as rank_score
{% else %}
        cast(candidates.score as {{ double }}) as rank_score
{% endif %}
    from {{ 'totals' if product is defined else candidates }} as candidates
{% if top_k.divisors %}
    join {{ top_k.divisors }} as row_divisors on row_divisors.node_key = candidates.{{ row }}
    join {{ top_k.divisors }} as col_divisors on col_divisors.node_key = candidates.{{ col }}
{% endif %}
{% if top_k.allowed %}
    join {{ top_k.allowed }} as allowed on allowed.item_key = candidates.{{ col }}
{% endif %}
{% if product is defined and (product.left.weight or product.right.weight) %}
    {{ where() }} candidates.score > 0
{% endif %}
{% if top_k.not_self %}
    {{ where() }} candidates.{{ row }} <> candidates.{{ col }}
{% endif %}
{% if top_k.excluded %}
    {{ where() }} not exists (
            select 1 from {{ top_k.excluded }} as skipped
            where skipped.{{ row }} = candidates.{{ row }} and skipped.{{ col }} = candidates.{{ col }}
        )
{% endif %}
{% if top_k.only %}
    {{ where() }} exists (
            select 1 from {{ top_k.only }} as wanted
            where wanted.{{ row }} = candidates.{{ row }} and wanted.{{ col }} = candidates.{{ col }}
        )
{% endif %}
)
