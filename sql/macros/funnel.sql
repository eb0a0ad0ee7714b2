{% from 'macros/blend.sql' import inner_key, is_route, key_of %}
{# The funnel's inner keys follow the trend's one key on its route. There is one for each item at each stage.
   That of the stage `touched` leads to the item itself, and the others lead to its links. #}
{% macro funnel_key(node_key) -%}
    {% set key %}({{ node_key }} + 1){% endset -%}
    {{ inner_key('trending', key) }}
{%- endmacro %}
{% macro node(item_key, stage_key, stages) -%}
    {{ item_key }} * {{ stages | length }} + {{ stage_key }}
{%- endmacro %}
{% macro is_funnel(key) -%}
    ({{ is_route(key, 'trending') }} and {{ key_of(key) }} > 0)
{%- endmacro %}
