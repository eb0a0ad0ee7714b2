{% from 'macros/product.sql' import reduced, term %}
{% set left, right = product.left, product.right %}
{% set left_weight %}left_side.{{ left.weight }}{% endset %}
-- operators/product.sql, with the right side as packed.sql makes it. One row per pair with a positive total.
-- Unpacking a list is quicker than following a join's chain of matches.
with terms as (
    select
        left_side.{{ renamed(left.key, top_k.row) }},
{% if left.weight or right.weight %}
        {{ term(product, left_weight, 'unnest(right_side.weights)') }} as term,
{% endif %}
        unnest(right_side.keys) as {{ top_k.col }}
    from {{ left.relation }} as left_side
{% if product.scale %}
    cross join {{ product.scale }} as scale
{% endif %}
    join {{ right.relation }} as right_side on right_side.inner_key = left_side.{{ left.inner_key }}
)

select {{ top_k.row }}, {{ top_k.col }}, {{ reduced(product, 'term') }} as score
from terms
group by {{ top_k.row }}, {{ top_k.col }}
having score > 0{% if product.min_count > 1 %} and count(*) >= {{ product.min_count }}{% endif %}
