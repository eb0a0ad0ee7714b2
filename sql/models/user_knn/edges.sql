-- A graph of users with no direction. One row per edge and end.
select from_key, to_key, max(weight) as weight
from (
    select peers.peer_key as from_key, neighbors.similar_key as to_key, neighbors.score as weight
    from {{ neighbors }} as neighbors
    join {{ peers }} as peers on peers.user_key = neighbors.user_key
    union all
    select neighbors.similar_key, peers.peer_key, neighbors.score
    from {{ neighbors }} as neighbors
    join {{ peers }} as peers on peers.user_key = neighbors.user_key
) as both_ways
group by from_key, to_key
