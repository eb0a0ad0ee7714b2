{# Whether `sqlrec forget` has erased this id. Null for a guest. #}
{% macro is_forgotten(forgotten, id) -%}
    {{ 'to_hex' if dialect == 'bigquery' else '' }}(md5({{ forgotten.salt }} || cast({{ id }} as {{ text }}))) in ({{ commas(forgotten.hashes) }})
{%- endmacro %}
