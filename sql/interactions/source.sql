{% from 'macros/epoch.sql' import epoch_microseconds %}
{% macro is_id(role, name) -%}
    cast({{ columns[role] | identifier }} as {{ text }}) not in ({{ commas(no_ids[name]) }})
{%- endmacro %}
{% macro column(role, name, type, keep_type=false) -%}
    {% if role not in columns -%}
        cast(null as {{ type }})
    {%- elif name in no_ids -%}
        case when {{ is_id(role, name) }} then {{ columns[role] | identifier }} end
    {%- elif keep_type -%}
        {{ columns[role] | identifier }}
    {%- else -%}
        cast({{ columns[role] | identifier }} as {{ type }})
    {%- endif %} as {{ name }}
{%- endmacro %}
{# A frame's missing number often reaches a table as NaN. That and infinity count as no value. #}
{% macro number(role) -%}
    {% if role in columns -%}
        {% set value %}cast({{ columns[role] | identifier }} as {{ double }}){% endset -%}
        case when abs({{ value }}) <= 1e308 then {{ value }} end as {{ role }}
    {%- else -%}
        {{ column(role, role, double) }}
    {%- endif %}
{%- endmacro %}
-- Your table under the names that the later steps use. Ids keep their types. One row per event.
select
    {{ column('user', 'user_id', text, keep_type=true) }},
    {{ column('item', 'item_id', text, keep_type=true) }},
{% if time_form == 'timestamp' %}
    {{ column('time', 'timestamp', 'timestamp', keep_type=true) }},
{% elif time_form == 'date' %}
    {{ column('time', 'timestamp', 'timestamp') }},
{% elif time_form == 'text' %}
    cast(nullif({{ columns.time | identifier }}, '') as {{ 'timestamptz' if dialect in ['duckdb', 'postgres'] else 'timestamp' }}) as timestamp,
{% elif time_form == 'yyyymmdd' %}
    {{ from_yyyymmdd(columns.time | identifier) }} as timestamp,
{% else %}
{% set count %}cast({{ columns.time | identifier }} as {{ double }}){% endset %}
{% set since_1970 %}{{ epoch_microseconds(count) }} / 1e6{% endset %}
    {{ from_seconds(since_1970) }} as timestamp,
{% endif %}
    {{ column('event', 'event', text) }},
    {{ number('rating') }},
    {{ number('quantity') }},
    {{ column('basket', 'basket_id', text, keep_type=true) }},
    {{ number('price') }},
    {{ column('load', 'load_id', 'integer') }}
from {{ relation }} as sqlrec_input
{% if 'item_id' in no_ids %}
where {{ is_id('item', 'item_id') }}
{% else %}
where {{ columns.item | identifier }} is not null
{% endif %}
