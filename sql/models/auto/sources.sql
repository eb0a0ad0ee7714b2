{% from 'macros/blend.sql' import closeness, inner_key %}
-- The left side of the blend: all that a user's scores flow through. One row per user and inner key.
{% if plain %}
select user_key, {{ inner_key('all', 'item_key') }} as inner_key
from {{ histories }} as histories
{% endif %}
{% for view in views if not plain %}
{{ '' if loop.first else 'union all' }}
select user_key, {{ inner_key(view, 'item_key') }} as inner_key, as_{{ view }} as weight
from {{ histories }} as histories
where as_{{ view }} > {{ 0 if view == 'all' else 0.002 }}
{% endfor %}
{% for route, relation in people %}
union all
select user_key, {{ inner_key(route, 'similar_key') }}, {{ closeness(route, likeness_power) }}
from {{ relation }} as people
{% endfor %}
{% if visits %}
union all
select user_key, {{ inner_key('visit', 'item_key') }}, weight
from {{ visits }} as visits
{% endif %}
{% if trending %}
union all
select distinct user_key, {{ inner_key('trending', 0) }}, {{ 1.0 }}
from {{ histories }} as histories
{% endif %}
