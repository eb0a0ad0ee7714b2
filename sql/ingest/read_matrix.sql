{% import "ingest/cells.sql" as read %}
-- One row per cell that says more than no: its column's item, an id for its row, its value, and the row's own fields.
select * exclude (number)
from (
    select
        unnest([{{ commas(items.values()) }}]) as c0,
        {{ read.line_id(stretches) }} as c1,
        trim(unnest([{% for position in items %}cast(source.c{{ position }} as varchar), {% endfor %}])) as c2,
        {% for position in kept %}
        source.c{{ position }} as c{{ loop.index + 2 }},
        {% endfor %}
        number
    from (select *, rowid + 1 as number from {{ rows }}) as source
)
where lower(c2) not in ({{ commas(no) }}) and try_cast(replace(c2, ',', '.') as double) is distinct from 0
