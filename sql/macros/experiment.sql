{# A user's arm: the first whose limit is above the hash of "experiment:user". #}
{% macro arm(experiment, user_id) -%}
    {% if experiment -%}
        case
        {%- for model, limit in experiment.limits | items %}

        when {{ text_hash(experiment.name | literal ~ " || ':' || cast(" ~ user_id ~ ' as ' ~ text ~ ')') }} < {{ limit }} then {{ model }}
        {%- endfor %}

    end
    {%- else -%}
        cast(null as {{ text }})
    {%- endif %}
{%- endmacro %}
