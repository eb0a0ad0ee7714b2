{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/similarity.sql' import as_col, as_row %}
-- Each node's size, and the two numbers that its neighbours are ranked by. One row per node.
with sized as (
    select
        {{ matrix.key }} as node_key,
{% if matrix.weight %}
        sum({{ on_grid(matrix.weight ~ ' * ' ~ matrix.weight) }}) as size
{% else %}
        cast(count(*) as {{ double }}) as size
{% endif %}
    from {{ matrix.relation }} as links
    group by {{ matrix.key }}
)

select
    node_key,
    size,
    {{ as_row(settings, 'size', 'population.total') }} as as_row,
    {{ as_col(settings, 'size', 'population.total') }} as as_col
from sized
cross join {{ population }} as population
where size > 0
