{% from 'macros/exact.sql' import on_grid %}
{% set left, right = product.left, product.right %}
{% set weights = (['left_side.' ~ left.weight] if left.weight else []) + (['right_side.' ~ right.weight] if right.weight else []) %}
{% set term = 'cast(' ~ weights[0] ~ ' as ' ~ double ~ ')' ~ (' * ' ~ weights[1] if weights[1:] else '') if weights else none %}
-- Multiply two sparse matrices. One row per pair with a positive total.
with terms as (
    select
        left_side.{{ left.key }} as {{ top_k.row }},
{% if block is defined %}
        -- Unpacking a list is quicker than following a join's chain of matches.
        unnest(right_side.keys) as {{ top_k.col }}{{ ',' if term else '' }}
{% set term = term and term.replace('right_side.weight', 'unnest(right_side.weights)') %}
{% else %}
        right_side.{{ right.key }} as {{ top_k.col }}{{ ',' if term else '' }}
{% endif %}
{% if term and product.reduce == 'max' %}
        {{ term }} as term
{% elif term %}
        -- On a binary grid, terms add up to the same total in any order.
        {{ on_grid(term, 'scale.largest' if product.scale else '1') }} as term
{% endif %}
{% if block is defined %}
    -- The limit cuts nothing. It tells DuckDB how small this side is, so that it does not hash the other.
    from (
        select * from {{ left.relation }} where {{ left.key }} between {{ block[0] }} and {{ block[1] }} limit {{ block[2] }}
    ) as left_side
{% else %}
    from {{ left.relation }} as left_side
{% endif %}
{% if product.scale %}
    cross join {{ product.scale }} as scale
{% endif %}
    join {{ right.relation }} as right_side
        on right_side.{{ right.inner_key }} = left_side.{{ left.inner_key }}
)

{% set total = ('max' if product.reduce == 'max' else 'sum') ~ '(term)' if term else '1' if product.reduce == 'max' else 'count(*)' %}
select
    {{ top_k.row }},
    {{ top_k.col }},
    cast({{ total }} as {{ double }}) as score
from terms
group by {{ top_k.row }}, {{ top_k.col }}
{% if term or product.min_count > 1 %}
having {{ total }} > 0
{% endif %}
{% if product.min_count > 1 %}
    and count(*) >= {{ product.min_count }}
{% endif %}
