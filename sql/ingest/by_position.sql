-- A relation's rows, with its columns named by position.
select
{% for name in names %}
    {{ name | identifier }} as c{{ loop.index0 }},
{% endfor %}
from {{ relation }}
