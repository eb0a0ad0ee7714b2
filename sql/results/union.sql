{% for part in parts %}
{% if parts | length > 1 %}
select * from (
{{ part }}
) as part_{{ loop.index }}
{{ '' if loop.last else 'union all' }}
{% else %}
{{ part }}
{% endif %}
{% endfor %}
