-- Held-out events with ids as text, so that a file's ids match a table's of any type. One row per event.
select
{% if by_baskets %}
    -- The basket stands for the user. No real user has such an id, and two users never fill one basket.
    'basket ' || cast(basket_id as {{ text }}) || ' of ' || coalesce(cast(user_id as {{ text }}), '') as user_id,
{% else %}
    cast(user_id as {{ text }}) as user_id,
{% endif %}
    cast(item_id as {{ text }}) as item_id,
    events.timestamp,
    event,
    rating,
    quantity,
    basket_id,
    price,
    load_id
from {{ events }} as events
where events.{{ 'basket_id' if by_baskets else 'user_id' }} is not null
