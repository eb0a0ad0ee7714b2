{% from 'macros/product.sql' import reduced, term %}
{% set left, right = product.left, product.right %}
{% set left_weight %}left_side.{{ left.weight }}{% endset %}
{% set positive %}having score > 0{% if product.min_count > 1 %} and count(*) >= {{ product.min_count }}{% endif %}{% endset %}
-- operators/product.sql, with the right side as packed.sql makes it. One row per pair with a positive total.
-- Unpacking a list is quicker than following a join's chain of matches.
with terms as (
    select
{% if cells %}
        cast((left_side.{{ left.key }} - {{ first }}) * {{ width }} as uinteger) as row_start,
{% else %}
        left_side.{{ renamed(left.key, top_k.row) }},
{% endif %}
{% if left.weight or right.weight %}
        {{ term(product, left_weight, 'unnest(right_side.weights)') }} as term,
{% endif %}
        unnest(right_side.keys) as {{ top_k.col }}
    from {{ right.relation }} as right_side
    join {{ left.relation }} as left_side on left_side.{{ left.inner_key }} = right_side.inner_key
{% if product.scale %}
    cross join {{ product.scale }} as scale
{% endif %}
)

{% if cells %}
select cast(cell // {{ width }} + {{ first }} as integer) as {{ top_k.row }}, cast(cell % {{ width }} as integer) as {{ top_k.col }}, score
from (
    -- The remainder changes nothing. It shows DuckDB that the cells are few, so it adds them up in an array.
    select (row_start + cast({{ top_k.col }} as uinteger)) % cast({{ cells }} as uinteger) as cell, {{ reduced(product, 'term') }} as score
    from terms
    group by cell
    {{ positive }}
) as cells
{% else %}
select {{ top_k.row }}, {{ top_k.col }}, {{ reduced(product, 'term') }} as score
from terms
group by {{ top_k.row }}, {{ top_k.col }}
{{ positive }}
{% endif %}
-- The limit cuts nothing. Without it, DuckDB would apply the next step's filters to every term.
limit {{ most }}
