{# A count since 1970 in microseconds, whichever unit it is in. Each row is judged alone, since logs mix units.
   sqlrec/templates.py has the limits, which the server uses too. #}
{% macro epoch_microseconds(number) -%}
    case
{% for limit, microseconds in epoch_units[:-1] %}
        when abs({{ number }}) < {{ limit }} then {{ number }} * {{ microseconds }}
{% endfor %}
        else {{ number }} * {{ epoch_units[-1][1] }}
    end
{%- endmacro %}
