-- Each edge once, in a fixed order, since Louvain's result depends on it.
select from_key, to_key, weight
from {{ edges }} as edges
where from_key < to_key
order by from_key, to_key
