-- How many rows a relation has, and how many values each column has. One row.
select count(*){% for name in columns %}, count({{ name | identifier }}){% endfor %}

from {{ relation }} as source
