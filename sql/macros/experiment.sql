{# A user's arm: the first whose limit is above the hash of "experiment:user". #}
{% macro arm(experiment, user_id) -%}
    {% if experiment -%}
        {% set salted %}{{ experiment.name }} || ':' || cast({{ user_id }} as {{ text }}){% endset -%}
        case
        {%- for model, limit in experiment.limits | items %}

        when {{ text_hash(salted) }} < {{ limit }} then {{ model }}
        {%- endfor %}

    end
    {%- else -%}
        cast(null as {{ text }})
    {%- endif %}
{%- endmacro %}
