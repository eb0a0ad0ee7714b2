{% from 'macros/blend.sql' import closeness, inner_key, viewed %}
{% macro by_length(route) -%}
    {% if settings.length_powers.get(route) %} * exp({{ settings.length_powers[route] }} * histories.length){% endif %}
{%- endmacro %}
{% set users %}(select user_key, max(length) as length from {{ histories }} as histories group by user_key){% endset %}
-- The left side of the blend: all that a user's scores flow through. One row per user and inner key.
{% if plain %}
select user_key, {{ inner_key('all', 'item_key') }} as inner_key
from {{ histories }} as histories
{% endif %}
{% for view in views if not plain %}
{{ '' if loop.first else 'union all' }}
{% if view == 'habit' %}
select
    user_key,
    {{ inner_key(view, 'item_key') }} as inner_key,
    -- A habit must not drown a visit that is going on.
    as_all * exp(greatest(-8, least({{ 'case when share < 1 then 0 else 8 end' if has_visits else 8 }}, {{ 0.0 }}
{% for feature, power in settings.habits | dictsort %}
        + {{ power }} * {{ feature | identifier }}
{% endfor %}
    ))) as weight
{% else %}
select user_key, {{ inner_key(view, 'item_key') }} as inner_key, {{ viewed(view) }}{{ by_length(view) }} as weight
{% endif %}
from {{ histories }} as histories
where {{ 'as_all > 0' if view in ['all', 'short', 'habit'] else viewed(view) }}{{ '' if view in ['all', 'short', 'habit'] else ' > 0.002' }}
{% endfor %}
{% for route, relation in people %}
union all
select people.user_key, {{ inner_key(route, 'similar_key') }}, {{ closeness(route, settings.likeness_power) }}{{ by_length(route) }}
from {{ relation }} as people
{% if settings.length_powers.get(route) %}
join {{ users }} as histories on histories.user_key = people.user_key
{% endif %}
{% endfor %}
{% if visits %}
union all
select user_key, {{ inner_key('visit', 'item_key') }}, weight
from {{ visits }} as visits
{% endif %}
{% if 'trending' in settings.weights %}
union all
select user_key, {{ inner_key('trending', 0) }}, {{ 1.0 }}{{ by_length('trending') }}
from {{ users }} as histories
{% endif %}
