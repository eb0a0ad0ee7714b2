-- The rows of several steps together.
{% for relation in relations %}
select * from {{ relation }} as stacked
{{ '' if loop.last else 'union all' }}
{% endfor %}
