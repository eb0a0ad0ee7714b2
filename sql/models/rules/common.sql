-- The interactions with the most used items, which have the smallest keys. One row per transaction and item.
select user_key, item_key
from {{ interactions }} as interactions
where item_key <= {{ most }}
