-- Events on their way to a warehouse, as text with no nulls. One row per event.
select
{% for column in ['user_id', 'item_id', 'timestamp', 'event', 'rating', 'quantity', 'basket_id', 'price'] %}
    coalesce(cast(events.{{ column }} as {{ text }}), '') as {{ column }}_text{{ '' if loop.last else ',' }}
{% endfor %}
from {{ events }} as events
