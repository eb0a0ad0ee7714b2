{# The score of a pair in a product: the sum or the largest of its terms, each a left weight times a right weight.
   A side with no weights counts as 1. #}
{% from 'macros/exact.sql' import on_grid %}

{% macro term(product, left_weight, right_weight, largest='scale.largest') -%}
    {% set value -%}
        {% if product.left.weight and product.right.weight %}cast({{ left_weight }} as {{ double }}) * {{ right_weight }}
        {%- else %}cast({{ left_weight if product.left.weight else right_weight }} as {{ double }})
        {%- endif %}
    {%- endset -%}
    {{ value if product.reduce == 'max' else on_grid(value, largest if product.scale else none) }}
{%- endmacro %}

{% macro reduced(product, term) -%}
    {% if product.left.weight or product.right.weight %}{{ 'max' if product.reduce == 'max' else 'sum' }}({{ term }})
    {%- elif product.reduce == 'max' %}{{ 1.0 }}
    {%- else %}cast(count(*) as {{ double }})
    {%- endif %}
{%- endmacro %}

{% macro total(product, left_weight, right_weight) -%}
    {{ reduced(product, term(product, left_weight, right_weight)) }}
{%- endmacro %}
