-- The events on items that the model knows, with their ids in its type. One row per event.
select
    events.user_id,
    items.item_id,
    events.timestamp,
    events.event,
    events.rating,
    events.quantity,
    events.basket_id,
    events.price,
    events.load_id
from {{ events }} as events
join {{ items }} as items on cast(items.item_id as {{ text }}) = cast(events.item_id as {{ text }})
