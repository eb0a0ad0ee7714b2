-- Who has some items. One row per user and item.
select user_key, item_key
from {{ interactions }} as interactions
where item_key in (select {{ key }} from {{ pairs }} as pairs)
