-- What neighbours are ranked by, where rows and columns are numbered separately. One row per key of either.
select
    coalesce(from_node.node_key, to_node.node_key) as node_key,
    coalesce(from_node.as_row, 1) as as_row,
    coalesce(to_node.as_col, 1) as as_col
from {{ sizes[0] }} as from_node
full join {{ sizes[1] }} as to_node on to_node.node_key = from_node.node_key
