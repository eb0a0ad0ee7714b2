-- The neighbours under their user keys. One row per user and neighbour.
select
    neighbors.user_key,
    peers.user_key as similar_key,
{% if ranked %}
    neighbors.rank,
    neighbors.together,
{% endif %}
    neighbors.score
from {{ neighbors }} as neighbors
join {{ peers }} as peers on peers.peer_key = neighbors.similar_key
