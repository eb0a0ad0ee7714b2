-- The posted events that came with a time, or those that came without, as one load. One row per event.
select user_id, item_id, timestamp, event, rating, quantity, basket_id, price, cast({{ load_id }} as integer) as load_id
from {{ posted }} as posted
where is_untimed = {{ 1 if untimed else 0 }}
