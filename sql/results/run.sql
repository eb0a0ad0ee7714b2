{% set types = {
    'run_id': 'integer', 'model': text, 'kind': text, 'built_at': 'timestamp', 'seconds': double,
    'events': 'bigint', 'users': 'bigint', 'items': 'bigint', 'recommendations': 'bigint',
    'fallback_share': double, 'changed_share': double, 'plan': text, 'settings': text,
} %}
-- One build of one model, as a row of `runs`.
select
{% for name, type in types | items %}
    cast({{ run[name] }} as {{ type }}) as {{ name }}{{ '' if loop.last else ',' }}
{% endfor %}
