-- Some columns of a relation, under the names that the next step expects.
select
{% for name, value in columns %}
    {{ renamed(value, name) }}{{ '' if loop.last else ',' }}
{% endfor %}
from {{ relation }} as source
{% if order_by is defined %}
order by {{ order_by }}
{% endif %}
