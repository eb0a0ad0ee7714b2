-- The user's own columns of each item, with its key. One row per item.
select
    items.item_key,
    catalog.*
from {{ catalog }} as catalog
join {{ items }} as items on items.item_id = catalog.item_id
