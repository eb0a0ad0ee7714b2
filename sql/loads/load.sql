{% set types = {
    'load_id': 'integer', 'loaded_at': 'timestamp', 'kind': text, 'source': text,
    'read': 'bigint', 'loaded': 'bigint', 'already_there': 'bigint', 'skipped': 'bigint',
    'first_time': 'timestamp', 'last_time': 'timestamp', 'holds_span': 'boolean', 'fingerprint': text,
} %}
-- One source that was loaded, as a row of `loads`.
select
{% for name, type in types | items %}
    cast({{ load.get(name) }} as {{ type }}) as {{ name }},
{% endfor %}
