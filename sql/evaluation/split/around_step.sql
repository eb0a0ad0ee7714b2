-- What each session did {{ 'at' if held_out else 'before' }} a chosen moment, as if it were a user of its own. One row per event.
select
    next_steps.question as user_id,
    events.item_id,
    events.timestamp,
    events.event,
    events.rating,
    events.quantity,
    events.basket_id,
    events.price,
    events.load_id
from {{ next_steps }} as next_steps
join {{ events }} as events using (user_id)
{% if held_out %}
where events.timestamp = next_steps.timestamp
{% else %}
where events.timestamp < next_steps.timestamp
{% endif %}
