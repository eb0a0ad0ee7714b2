{% from 'macros/blend.sql' import viewed %}
-- What an item weighs in each view that is tried. One row per user and item.
select
{% for view in views %}
    {{ viewed(view) }} as in_{{ view }},
{% endfor %}
    user_key,
    item_key as inner_key
from {{ histories }} as histories
