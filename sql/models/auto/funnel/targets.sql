-- The right side of the blend, with the funnel's. One row per inner key and item.
select blend.inner_key, blend.item_key, blend.weight * lifts.lift as weight
from {{ blend }} as blend
join {{ lifts }} as lifts on lifts.item_key = blend.item_key
union all
select inner_key, item_key, weight
from {{ reached }} as reached
