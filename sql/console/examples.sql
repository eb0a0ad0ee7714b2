-- One user, beside the two most popular items. One row per item.
select
    (select cast(user_id as {{ text }}) from {{ users }} as users order by user_key limit 1) as user_id,
    cast(item_id as {{ text }}) as item_id
from {{ items }} as items
order by item_key
limit 2
