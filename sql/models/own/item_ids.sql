-- The items' ids as a Python model sees them. One row per item.
select
    item_key,
    cast(item_id as {{ text }}) as item_id
from {{ items }} as items
