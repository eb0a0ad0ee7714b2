{# A count since 1970 in microseconds, whichever unit it is in. Each row is judged alone, since logs mix units.
   A limit is in the year 5138 in its own unit, and in 1973 in the next. #}
{% macro epoch_microseconds(number) -%}
    case
        when abs({{ number }}) < 1e11 then {{ number }} * 1e6
        when abs({{ number }}) < 1e14 then {{ number }} * 1e3
        when abs({{ number }}) < 1e17 then {{ number }}
        else {{ number }} * 1e-3
    end
{%- endmacro %}
