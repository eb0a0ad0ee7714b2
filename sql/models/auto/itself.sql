-- A link from each item to itself. One row per item.
select item_key, item_key as similar_key, {{ 1.0 }} as score
from {{ items }} as items
