-- The values that a request brings, as text. One row.
select
{% for name, value in values | items %}
    cast({{ value }} as {{ text }}) as {{ name | identifier }}{{ '' if loop.last else ',' }}
{% endfor %}
