{% from 'macros/funnel.sql' import funnel_key, node %}
-- What each of the funnel's inner keys adds to an item's score. One row per inner key and item.
select {{ funnel_key('links.node_key') }} as inner_key, links.item_key, links.weight * boosts.boost * lifts.lift as weight
from {{ links }} as links
join {{ boosts }} as boosts on boosts.item_key = links.item_key
join {{ lifts }} as lifts on lifts.item_key = links.item_key
union all
select {{ funnel_key(node('item_key', stages.touched, stages)) }}, item_key, {{ 1.0 }}
from {{ lifts }} as lifts
