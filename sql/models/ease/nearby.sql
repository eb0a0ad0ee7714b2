-- The graph that groups items into blocks. One row per item and neighbour.
select item_key, similar_key, score
from {{ graph }} as graph
where item_key <= {{ max_items }} and similar_key <= {{ max_items }}
