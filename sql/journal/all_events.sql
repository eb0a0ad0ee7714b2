-- The stored events, and the posted ones. One row per event.
select user_id, item_id, timestamp, event, rating, quantity, basket_id, price, load_id
from {{ stored }} as stored
union all
select user_id, item_id, timestamp, event, rating, quantity, basket_id, price, load_id
from {{ posted }} as posted
