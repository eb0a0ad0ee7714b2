{# What engines spell differently, and two helpers for layout. Every template can call these without an import. #}

{% macro commas(values) -%}
    {% for value in values %}{{ value }}{{ '' if loop.last else ', ' }}{% endfor %}
{%- endmacro %}

{% macro renamed(column, name) -%}
    {{ column }}{% if column != name %} as {{ name }}{% endif %}
{%- endmacro %}

{# Ends a subquery whose join must be made first. Only PostgreSQL needs telling. #}
{% macro joined_first() -%}
    {{ ' offset 0' if dialect == 'postgres' else '' }}
{%- endmacro %}

{# Before the brackets of a CTE whose joins DuckDB would otherwise reorder, at times into far more rows. #}
{% macro worked_out_first() -%}
    {{ 'materialized ' if dialect == 'duckdb' else '' }}
{%- endmacro %}

{# An id of any type as a sort key, in the byte order of its text. PostgreSQL would follow the locale. #}
{% macro by_bytes(id) -%}
    cast({{ id }} as {{ text }}){{ ' collate "C"' if dialect == 'postgres' else '' }}
{%- endmacro %}

{# A timestamp as seconds since 1970, so that time is plain arithmetic everywhere else. #}
{% macro seconds(timestamp) -%}
    {% if dialect == 'duckdb' -%}
        epoch({{ timestamp }})
    {%- elif dialect == 'sqlite' -%}
        ({{ timestamp }})
    {%- elif dialect == 'postgres' -%}
        cast(extract(epoch from {{ timestamp }}) as {{ double }})
    {%- elif dialect == 'snowflake' -%}
        (date_part(epoch_microsecond, {{ timestamp }}) / 1e6)
    {%- else -%}
        (unix_micros(cast({{ timestamp }} as timestamp)) / 1e6)
    {%- endif %}
{%- endmacro %}

{# Seconds since 1970 as a timestamp. #}
{% macro from_seconds(number) -%}
    {% if dialect == 'duckdb' -%}
        make_timestamp(cast(({{ number }}) * 1e6 as bigint))
    {%- elif dialect == 'sqlite' -%}
        cast({{ number }} as double)
    {%- elif dialect == 'postgres' -%}
        to_timestamp({{ number }})
    {%- elif dialect == 'snowflake' -%}
        to_timestamp(cast(({{ number }}) * 1e6 as bigint), 6)
    {%- else -%}
        timestamp_micros(cast(({{ number }}) * 1e6 as bigint))
    {%- endif %}
{%- endmacro %}

{# A number such as 20260304 as a timestamp. #}
{% macro from_yyyymmdd(number) -%}
    {% set digits %}cast(cast({{ number }} as integer) as {{ text }}){% endset -%}
    cast(substr({{ digits }}, 1, 4) || '-' || substr({{ digits }}, 5, 2) || '-' || substr({{ digits }}, 7, 2) as timestamp)
{%- endmacro %}

{# A number from 0 to 4,294,967,295 that depends only on the text: the first 8 hex digits of its MD5. #}
{% macro text_hash(value) -%}
    {% if dialect == 'duckdb' -%}
        cast('0x' || substr(md5({{ value }}), 1, 8) as bigint)
    {%- elif dialect == 'postgres' -%}
        cast(cast('x' || substr(md5({{ value }}), 1, 8) as bit(32)) as bigint)
    {%- elif dialect == 'sqlite' -%}
        from_hex(substr(md5({{ value }}), 1, 8))
    {%- elif dialect == 'spark' -%}
        cast(conv(substr(md5({{ value }}), 1, 8), 16, 10) as bigint)
    {%- elif dialect == 'snowflake' -%}
        to_number(substr(md5({{ value }}), 1, 8), 'xxxxxxxx')
    {%- else -%}
        cast('0x' || substr(to_hex(md5({{ value }})), 1, 8) as int64)
    {%- endif %}
{%- endmacro %}

{# Whether an id of any type is one of the ids that a user typed. SQLite uses no index for a cast. #}
{% macro is_one_of(id, typed) -%}
    {% if dialect == 'sqlite' -%}
        ({{ id }} in ({{ commas(typed) }}) and cast({{ id }} as text) in ({{ commas(typed) }}))
    {%- else -%}
        cast({{ id }} as {{ text }}) in ({{ commas(typed) }})
    {%- endif %}
{%- endmacro %}

{# The same, for users to leave out. A uuid is the same in capitals, and engines write it in small letters. #}
{% macro is_excluded(id, typed) -%}
    cast({{ id }} as {{ text }}) in (
        {%- for each in typed -%}
            {{ each }}{% if each is uuid %}, lower({{ each }}){% endif %}{{ '' if loop.last else ', ' }}
        {%- endfor -%}
    )
{%- endmacro %}
