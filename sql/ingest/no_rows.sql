-- The columns of `events` or `tags`, and no rows.
{% import "ingest/cells.sql" as read %}
select
{% for cell in cells %}
    {{ read.no_value(cell) }} as {{ cell.name }},
{% endfor %}
limit 0
