{# What mining spells differently on each engine. #}

{# Ids in their own order, and text by its bytes. PostgreSQL would follow the locale. #}
{% macro id_order(id) -%}
    {% if dialect == 'postgres' -%}
        case when cast(pg_typeof({{ id }}) as text) ~ 'text|char' then {{ by_bytes(id) }} end, {{ id }}
    {%- else -%}
        {{ id }}
    {%- endif %}
{%- endmacro %}

{# The list of the expressions that the caller writes. #}
{% macro list_of() -%}
    {% if dialect == 'spark' -%}
        array({{ caller() }})
    {%- else -%}
        {{ 'array' if dialect == 'postgres' else '' }}[{{ caller() }}]
    {%- endif %}
{%- endmacro %}
