-- Guests' events, with the visit in the place of the user. One row per event.
-- A visit is a basket. Without one it is an hour, so that one busy robot cannot make a best-seller.
select
    coalesce(
        'basket ' || cast(events.basket_id as {{ text }}),
        'hour ' || cast(floor({{ seconds('events.timestamp') }} / 3600) as {{ text }}),
        'guest'
    ) as user_id,
    item_id,
    events.timestamp,
    event,
    rating,
    quantity,
    events.basket_id,
    price,
    load_id
from {{ events }} as events
where events.user_id is null
