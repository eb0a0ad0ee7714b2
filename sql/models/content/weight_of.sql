{# The weight that the settings give to the property of this number. #}
{% macro weight_of(number, properties) -%}
    case {{ number }}{% for property in properties %} when {{ property.number }} then {{ property.weight }}{% endfor %} end
{%- endmacro %}
