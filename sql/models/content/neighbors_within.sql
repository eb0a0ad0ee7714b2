-- The neighbours that are among some items. One row per pair.
select item_key, similar_key, rank, score
from {{ neighbors }} as neighbors
where similar_key in (select item_key from {{ items }} as wanted)
