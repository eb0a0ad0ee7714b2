-- A cart for each item, which belongs to none of the users. One row per item.
with known as (
    select coalesce(max(user_key), 0) as last_key from {{ users }} as users
)

select
    cast(known.last_key + items.item_key as integer) as user_key,
    cast(null as {{ text }}) as user_id,
    items.item_key
from {{ items }} as items
cross join known
