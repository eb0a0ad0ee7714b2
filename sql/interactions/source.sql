{% from 'macros/epoch.sql' import epoch_microseconds %}
{# A value that stands for no id is null. #}
{% macro id_in(column, name) -%}
    {% if name in no_ids -%}
        case when cast({{ column | identifier }} as {{ text }}) not in ({{ commas(no_ids[name]) }}) then {{ column | identifier }} end
    {%- else -%}
        {{ column | identifier }}
    {%- endif %}
{%- endmacro %}
{% macro id(role, name) -%}
    {% if role not in columns -%}
        cast(null as {{ text }})
    {%- elif role in second_columns -%}
        coalesce(cast({{ id_in(columns[role], name) }} as {{ text }}), cast({{ id_in(second_columns[role], name) }} as {{ text }}))
    {%- else -%}
        {{ id_in(columns[role], name) }}
    {%- endif %}
{%- endmacro %}
{% macro column(role, name, type) -%}
    cast({{ columns[role] | identifier if role in columns else 'null' }} as {{ type }}) as {{ name }}
{%- endmacro %}
{# A frame's missing number often reaches a table as NaN. That and infinity count as no value. #}
{% macro number(role) -%}
    {% if role in columns -%}
        {% set value %}cast({{ columns[role] | identifier }} as {{ double }}){% endset -%}
        case when abs({{ value }}) <= 1e308 /* finite */ then {{ value }} end as {{ role }}
    {%- else -%}
        {{ column(role, role, double) }}
    {%- endif %}
{%- endmacro %}
-- Your table under the names that the later steps use. Ids keep their types. One row per event.
select
    {{ id('user', 'user_id') }} as user_id,
    {{ id('item', 'item_id') }} as item_id,
{% if time_form == 'timestamp' %}
    {{ columns.time | identifier if 'time' in columns else 'cast(null as timestamp)' }} as timestamp,
{% elif time_form == 'date' %}
    {{ column('time', 'timestamp', 'timestamp') }},
{% elif time_form == 'text' %}
    {# Shopify writes a space before the offset. #}
    cast(nullif(replace(replace(cast({{ columns.time | identifier }} as {{ text }}), ' -', '-'), ' +', '+'), '') as {{ 'timestamptz' if dialect in ['duckdb', 'postgres'] else 'timestamp' }}) as timestamp,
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
    {{ id('basket', 'basket_id') }} as basket_id,
    {{ number('price') }},
    {{ column('load', 'load_id', 'integer') }}
from {{ relation }} as sqlrec_input
where {{ id('item', 'item_id') }} is not null
{% if part_of %}
    -- Other lines are parts of these.
    and coalesce(cast({{ part_of | identifier }} as {{ text }}), '') in ('', '0', 'NULL')
{% endif %}
