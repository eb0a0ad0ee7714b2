-- The shares of a result, as one.
{% for part in parts %}
{{ '' if loop.first else 'union all ' }}select * from {{ part }} as part
{% endfor %}
