-- Each node's entries, once for each node that it is to be compared with. One row per pair and entry.
select nodes.*, pairs.similar_key
from {{ side.relation }} as nodes
join {{ pairs }} as pairs on pairs.{{ side.key }} = nodes.{{ side.key }}
