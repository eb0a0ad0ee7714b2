-- The items with no neighbour that {{ min_users }} people share, as every new item is. One row per item.
select items.item_key
from {{ items }} as items
where not exists (
    select 1
    from {{ similar }} as similar_pairs
    where similar_pairs.item_key = items.item_key and similar_pairs.together >= {{ min_users }}
)
