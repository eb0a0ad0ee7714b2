{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/similarity.sql' import as_col, as_row %}
{% set square %}{{ matrix.weight }} * {{ matrix.weight }}{% endset %}
-- The size of each {{ matrix.key }}, and the two parts of what its similarities are divided by. One row each.
with sized as (
    select {{ matrix.key }} as node_key, {% if matrix.weight %}sum({{ on_grid(square) }}){% else %}cast(count(*) as {{ double }}){% endif %} as size
    from {{ matrix.relation }} as links
    group by {{ matrix.key }}
)

select node_key, size, {{ as_row(settings, 'size', 'population.total') }} as as_row, {{ as_col(settings, 'size', 'population.total') }} as as_col
from sized
{% if settings.similarity == 'support' %}
cross join {{ population }} as population
{% endif %}
{% if matrix.weight %}
where size > 0
{% endif %}
