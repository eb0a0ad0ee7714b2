{# How what happened earlier comes to count for less. #}

{# `base` to the power of `exponent`, which stops at 100: PostgreSQL raises an error where a power would round to zero. #}
{% macro faded(base, exponent) -%}
    pow({{ base | float }}, least({{ exponent }}, 100))
{%- endmacro %}

{# 1 at `now`, and half as much every `days` before it. An unknown time is long ago. #}
{% macro halved(time, now, days) -%}
    {% set half_lives %}greatest(coalesce({{ now }} - {{ time }}, 1e18), 0) / {{ days * 86400.0 }}{% endset -%}
    {{ faded(0.5, half_lives) }}
{%- endmacro %}

{# A user's items from the latest. Those with one time are one step. #}
{% macro latest_first(time) -%}
    over (partition by user_key order by coalesce({{ time }}, -1e18) desc)
{%- endmacro %}

{# 1 at age 0, and half as much for every `half_life` of age. With a null half-life, nothing fades. #}
{% macro weight_at_age(age, half_life) -%}
    {% set half_lives %}({{ age }}) / {{ half_life }}{% endset -%}
    case when {{ half_life }} is null then 1 else {{ faded(0.5, half_lives) }} end
{%- endmacro %}
