-- The weights that speak for an item. One row per pair.
select item_key, similar_key, score
from {{ weights }} as weights
where score > 0
