-- The links, boosted as the blend's are. One row per stage and pair.
select links.node_key, links.item_key, links.weight * boosts.boost as weight
from {{ links }} as links
join {{ boosts }} as boosts on boosts.item_key = links.item_key
