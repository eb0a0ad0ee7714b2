-- One row per row of a source, with its columns under sqlrec's names.
{% if path is defined %}
select * from {% if parquet %}read_parquet({{ path }}){% else %}read_csv({{ path }}, header = true, all_varchar = {{ kind != 'items' }}){% endif %}
{% else %}
select
{% for role, name, type in columns %}
{% if role not in found %}
    cast(null as {{ type }}) as {{ name }},
{% elif role == 'time' %}
    coalesce(make_timestamp(try_cast(cast({{ found[role] | identifier }} as varchar) as bigint) * 1000000), try_cast(cast({{ found[role] | identifier }} as varchar) as timestamp)) as timestamp,
{% else %}
    cast({{ found[role] | identifier }} as {{ type }}) as {{ name }},
{% endif %}
{% endfor %}
{% if kind == 'items' and width > 1 %}* exclude ({{ found.item | identifier }}){% endif %}
from {{ raw }}
{% endif %}
