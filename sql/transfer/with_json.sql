-- A table's rows, with lists as JSON, which both PostgreSQL and DuckDB read. One row per row.
select
{% for name in names %}
    {%+ if name in nested %}to_json({{ name | identifier }}) as {% endif %}{{ name | identifier }}{{ '' if loop.last else ',' }}
{% endfor %}
from {{ relation }} as source
