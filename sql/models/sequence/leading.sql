-- Each item's strongest successors. One row per pair.
select item_key, similar_key, score
from {{ successors }} as successors
where rank <= {{ width }}
