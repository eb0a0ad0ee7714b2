-- Held-out events with ids as text, so that a file's ids match a table's of any type. One row per event.
select
    cast(user_id as {{ text }}) as user_id,
    cast(item_id as {{ text }}) as item_id,
    events.timestamp,
    event,
    rating,
    quantity,
    basket_id
from {{ events }} as events
where user_id is not null
