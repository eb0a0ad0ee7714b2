-- What each stage of the funnel weighs in each term. One row per stage.
{% for name, weights in funnel | items %}
{{ '' if loop.first else 'union all ' }}select
    {{ stages[name] }} as stage_key{% for term in terms %},
    {{ weights.get(term, 0) | float }} as {{ term }}{% endfor %}

{% endfor %}
