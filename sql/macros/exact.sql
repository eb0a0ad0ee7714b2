{# Arithmetic that gives the same ranks whatever the order of rows, the threads or the engine. #}

{# Rounds to 26 binary digits (Veltkamp's split), so that scores which differ only by rounding error tie. #}
{% macro rounded(value) -%}
    ({{ value }} * 134217729 - ({{ value }} * 134217729 - {{ value }}))
{%- endmacro %}

{# Adding a large number and taking it off again rounds to a binary grid, where sums are exact in any order.
   `largest` is about the size of the largest term, if that is not 1. The grid is 2^-36 of it. #}
{% macro on_grid(value, largest=none) -%}
    {% set shift %}65536{% if largest %} * {{ largest }}{% endif %}{% endset -%}
    (({{ value }} + {{ shift }}) - {{ shift }})
{%- endmacro %}
