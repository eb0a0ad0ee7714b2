{# The terms of `auto`. A term is a signal in some shape, summed over one view of the history. #}

{# A signal's strength for one row of `links`. Squaring trusts a few strong links; a root trusts many weak ones. #}
{% macro shaped(shape) -%}
    {% set positive %}greatest(links.score, 0){% endset -%}
    {% if shape == 'sharp' %}{{ positive }} * links.score
    {%- elif shape == 'niche' %}{{ positive }} * links.score * exp(-0.4 * from_item.popularity)
    {%- elif shape == 'broad' %}sqrt({{ positive }})
    {%- else %}links.score
    {%- endif %}
{%- endmacro %}

{# What one row of `histories` weighs in a view. A habit's learned part is added in sources.sql. #}
{% macro viewed(view) -%}
    {% if view == 'short' %}histories.as_all * exp(-histories.length)
    {%- elif view == 'habit' %}histories.as_all
    {%- else %}histories.as_{{ view }}
    {%- endif %}
{%- endmacro %}

{# What one row of `people` weighs, on the route of similar users or of friends. #}
{% macro closeness(route, likeness_power) -%}
    {% if route == 'similar_users' and likeness_power %}pow(people.score, {{ likeness_power }}){% else %}people.score{% endif %}
{%- endmacro %}

{# Scores flow through history items, through other users and through the trend. Each route has inner keys of its own.
   Stored keys fix their number at 7, so a visit takes the route of friends, in a blend that has none,
   and the views short and habit each take that of a rival. #}
{% set routes = {'all': 0, 'latest': 1, 'short': 1, 'recent': 2, 'frequent': 3, 'similar_users': 4, 'habit': 4, 'friends': 5, 'visit': 5, 'trending': 6} %}
{% macro inner_key(route, key) -%}
    cast({{ key }} * 7 + {{ routes[route] }} as integer)
{%- endmacro %}
{% macro is_route(inner_key, route) -%}
    mod({{ inner_key }}, 7) = {{ routes[route] }}
{%- endmacro %}
{% macro key_of(inner_key) -%}
    cast(floor({{ inner_key }} / {{ 7.0 }}) as integer)
{%- endmacro %}

{# A positive average, to the nearest 1%, so that the order of its sum cannot show. #}
{% macro coarse(value) -%}
    exp(floor(ln(greatest({{ value }}, 1e-30)) * 100 + 0.5) / 100)
{%- endmacro %}
