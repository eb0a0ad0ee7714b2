{% set types = {'text': text, 'double': double, 'integer': 'integer', 'timestamp': 'timestamp'} %}
-- New rows for `evaluations`. One row per model.
{% for record in records %}
select
{% for name, type in columns.items() %}
    cast({{ record.get(name) }} as {{ types[type] }}) as {{ name | identifier }}{{ '' if loop.last else ',' }}
{% endfor %}
{{ '' if loop.last else 'union all' }}
{% endfor %}
