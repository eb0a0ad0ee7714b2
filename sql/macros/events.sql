{# Event types match whatever their letter case. #}
{% macro is_type(event, types) -%}
    coalesce(lower(trim({{ event }})), '') in ({% for type in types %}lower(trim({{ type }})){{ '' if loop.last else ', ' }}{% endfor %})
{%- endmacro %}

{% macro type_weight(event, weights) -%}
    {% if weights -%}
        case lower(trim({{ event }})){% for type, weight in weights | items %} when lower(trim({{ type }})) then {{ weight }}{% endfor %} else {{ 1.0 }} end
    {%- else -%}
        {{ 1.0 }}
    {%- endif %}
{%- endmacro %}
