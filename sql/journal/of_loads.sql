-- The events of some loads. One row per event.
select user_id, item_id, timestamp, event, rating, quantity, basket_id, price, load_id
from {{ events }} as events
where load_id in ({{ commas(load_ids) }})
