-- The rows of every fold.
{% for relation in relations %}
select * from {{ relation }} as fold
{{ '' if loop.last else 'union all' }}
{% endfor %}
