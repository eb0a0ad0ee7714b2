-- One row per object in a JSON file. Values are text, so that an id such as "2026-01-02" stays as it is.
select
{% for key in keys %}
    {{ key.name | identifier }} as c{{ loop.index0 }},
{% endfor %}
from read_json(
    {{ path }},
    format = {{ layout }},
    columns = {
    {% for key in keys %}
        {{ key.name }}: 'varchar{{ '[]' if key.is_list else '' }}',
    {% endfor %}
    },
    hive_partitioning = false
)
