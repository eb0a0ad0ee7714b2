-- How PostgreSQL spells the types of a result. One row per column.
select name, format_type(type, modifier) as type
from (
    values
{% for name, type, modifier in fields %}
        ({{ loop.index }}, {{ name }}, {{ type }}, {{ modifier }}){{ '' if loop.last else ',' }}
{% endfor %}
) as fields (position, name, type, modifier)
order by position
