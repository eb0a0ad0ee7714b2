-- One item's stored neighbours. One row per neighbour.
select similar_pairs.item_key, similar_pairs.similar_key, similar_pairs.rank, similar_pairs.score, similar_pairs.together
from {{ tables.similar }} as similar_pairs
join {{ tables.items }} as items on items.item_key = similar_pairs.item_key
where {{ is_one_of('items.item_id', [item]) }}
