-- An item's way to itself, which is its conversion rate and no link. One row per stage and item.
select distinct node_key, item_key
from {{ walks }} as walks
