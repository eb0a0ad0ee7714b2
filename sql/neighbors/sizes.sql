{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/similarity.sql' import as_col, as_row %}
-- Each node's size, and the two numbers that its neighbours are ranked by. One row per node.
with sized as (
    select
        {{ side.key }} as node_key,
{% if side.weight %}
        sum({{ on_grid(side.weight ~ ' * ' ~ side.weight) }}) as size
{% else %}
        cast(count(*) as {{ double }}) as size
{% endif %}
    from {{ side.relation }} as links
    group by {{ side.key }}
)

select
    node_key,
    size,
    {{ as_row(settings, 'size', 'population.total') }} as as_row,
    {{ as_col(settings, 'size', 'population.total') }} as as_col
from sized
cross join {{ population }} as population
where size > 0
