{% from 'macros/events.sql' import is_type %}
-- The events that are {{ 'held out' if held_out else 'learned from' }}. One row per event.
select
    user_id,
    item_id,
    marked.timestamp,
    event,
    rating,
    quantity,
    basket_id,
    price,
    load_id
from {{ marked }} as marked
where part {{ '=' if held_out else '<>' }} {{ part }}
{% if on_both_sides %}
    or {{ is_type('marked.event', on_both_sides) }}
{% endif %}
