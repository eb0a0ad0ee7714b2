-- A table's rows, with other types for some columns. One row per row.
select
{% for name in names %}
    {{ 'cast(' ~ name | identifier ~ ' as ' ~ types[name] ~ ') as ' if name in types else '' }}{{ name | identifier }}{{ '' if loop.last else ',' }}
{% endfor %}
from {{ relation }} as staged
