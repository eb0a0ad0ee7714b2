-- A table's rows, with other types for some columns. One row per row.
select
{% for name in names %}
    {%+ if name in types %}cast({{ name | identifier }} as {{ types[name] }}) as {% endif %}{{ name | identifier }}{{ '' if loop.last else ',' }}
{% endfor %}
from {{ relation }} as staged
