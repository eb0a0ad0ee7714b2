-- What sqlrec remembers between runs. One row per name, with its value as JSON.
{% for name, value in entries | items %}
select
    cast({{ name }} as {{ text }}) as name,
    cast({{ value }} as {{ text }}) as value
{{ '' if loop.last else 'union all' }}
{% endfor %}
