{# For parsed.sql: the three steps from a source's cell to a stored value, for each kind of cell. #}
{% import "ingest/cells.sql" as read %}
{# Compiling a template takes longer than reading a small file. #}
{% if cells | selectattr('role', 'eq', 'time') | selectattr('columns') | list %}
{% import "ingest/times.sql" as times %}
{% endif %}

{% macro quick(cell) -%}
    {% set column, raw = cell.columns[0], read.raw(cell) %}
    {% if cell.holds in ('id', 'text') and cell.stored == 'text' %}
        case when {{ cell.name }}_is_plain then {{ raw }} else {{ 'nfc_normalize' if composed else '' }}({{ read.id_text(cell, rules) }}) end
    {% elif cell.holds in ('id', 'text') %}
        {{ read.id_text(cell, rules) }}
    {% elif cell.holds == 'flag' %}
        {{ read.no_value(cell) }}
    {% elif cell.holds == 'time' %}
        {{ quick_time(cell, column, raw) }}
    {% elif cell.stored in ('integer', 'float') %}
        cast({{ column }} as double)
    {% elif cell.decimal_mark == 'point' or cell.stored == 'single' %}
        try_cast({{ raw }} as double)
    {% else %}
        case when not contains({{ raw }}, '.') then try_cast({{ raw }} as double) end
    {% endif %}
{%- endmacro %}

{% macro quick_time(cell, column, raw) -%}
    {% if cell.stored == 'zoned' %}
        timezone('UTC', {{ column }})
    {% elif cell.stored == 'time' %}
        cast({{ column }} as timestamp)
    {% elif cell.time_unit %}
        {% set number %}try_cast({{ raw if cell.stored == 'text' else column }} as double){% endset %}
        {{ times.counted_time(number, 'counted' if cell.mixes_units else cell.time_unit, rules) }}
    {% elif cell.time_format %}
        {{ times.formatted_time(raw, cell.time_format) }}
    {% elif cell.usual_format %}
        {# %Y would take 26 for the year 26. #}
        {% set time = times.formatted_time(raw, cell.usual_format) %}
        case when year({{ time }}) > 999 then {{ time }} end
    {% else %}
        {{ times.plain_time(raw) }}
    {% endif %}
{%- endmacro %}

{# Null if there is no value, or nothing more to do about it. #}
{% macro text(cell) -%}
    {% if cell.holds in ('id', 'text') %}
        {% set quick %}{{ cell.name }}_quick{% endset %}
        {# None of the usual words for no id is plain, but 0 or the user's own word may be. #}
        {% if cell.stored == 'text' and not cell.nulls | reject('in', rules.no_id) | list %}
        case when {{ cell.name }}_is_plain then {{ quick }} else {{ read.unless_null(quick, cell) }} end
        {% else %}
        {{ read.unless_null(quick, cell) }}
        {% endif %}
    {% elif cell.holds == 'flag' %}
        {{ read.value_text(read.raw(cell), rules) }}
    {% else %}
        case
            when {{ cell.name }}_quick is null or not isfinite({{ cell.name }}_quick)
            then {{ read.value_text(read.raw(cell), rules) }}
        end
    {% endif %}
{%- endmacro %}

{# Further columns that `final` reads more than once. #}
{% macro helpers(cell) -%}
    {% if cell.holds == 'time' and not (cell.time_unit or cell.time_format) %}
        case when timestamp_text is not null then {{ times.time_parts('timestamp_text') }} end as parts,
    {% endif %}
{%- endmacro %}

{% macro final(cell) -%}
    {% set text %}{{ cell.name }}_text{% endset %}
    {% if cell.zero in ('drop', 'expect') %}
        case
            when ends_with({{ text }}, '.0') and regexp_full_match({{ text }}, {{ rules.whole_number }})
            then {{ text }}[:-3]
            else {{ text }}
        end
    {% elif cell.holds in ('id', 'text') %}
        {{ text }}
    {% else %}
        case when {{ text }} is null then {{ cell.name }}_quick else {{ slow(cell, text) }} end
    {% endif %}
{%- endmacro %}

{% macro slow(cell, text) -%}
    {% if cell.holds == 'flag' %}
        {{ read.flag(text) }}
    {% elif cell.holds == 'number' %}
        {{ read.number(text, cell.decimal_mark) }}
    {% elif cell.time_format %}
        {# A column of floats has 20260101.0. #}
        {% set whole %}regexp_replace({{ text }}, '^(\d+)\.0$', '\1'){% endset %}
        {{ times.formatted_time(whole, cell.time_format) }}
    {% elif cell.time_unit %}
        {{ times.plain_time(text) }}
    {% else %}
        {{ times.assembled_time('parts', cell.date_order, rules) }}
    {% endif %}
{%- endmacro %}
