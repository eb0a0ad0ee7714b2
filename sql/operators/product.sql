{# The first part of top_k.sql: multiply two sparse matrices. One row per pair that shares an inner key. #}
{% from 'macros/product.sql' import total %}
{% set left, right = product.left, product.right %}
{% set left_weight %}left_side.{{ left.weight }}{% endset %}
{% set right_weight %}right_side.{{ right.weight }}{% endset %}
totals as (
    select
        left_side.{{ renamed(left.key, top_k.row) }}, right_side.{{ renamed(right.key, top_k.col) }},
{% if product.reduce == 'sum' and (left.weight or right.weight) %}
        -- Adding and taking off 2^16 times the largest term rounds to a grid, where any order gives one sum.
{% endif %}
        {{ total(product, left_weight, right_weight) }} as score
    from {{ left.relation }} as left_side
{% if product.scale %}
    cross join {{ product.scale }} as scale
{% endif %}
    join {{ right.relation }} as right_side on right_side.{{ right.inner_key }} = left_side.{{ left.inner_key }}
    group by left_side.{{ left.key }}, right_side.{{ right.key }}
{% if product.min_count > 1 %}
    having count(*) >= {{ product.min_count }}
{% endif %}
)
