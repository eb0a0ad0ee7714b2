-- What two hops lead to, as a share of the item's best. One row per pair.
select reached.item_key, reached.similar_key, reached.score / best.score as score
from {{ reached }} as reached
join {{ reached }} as best on best.item_key = reached.item_key and best.rank = 1
