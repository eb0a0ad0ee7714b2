-- Some columns of a relation, or all, as SQLite and numpy hold them: a time is seconds since 1970.
select
{% for name, is_time in columns | items %}
    {{ seconds(name | identifier) if is_time else name | identifier }} as {{ name | identifier }}{{ '' if loop.last else ',' }}
{% else %}
    *
{% endfor %}
from {{ relation }} as source
{% if limit is defined %}
limit {{ limit }}
{% endif %}
