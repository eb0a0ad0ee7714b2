-- What each possible neighbour has. One row per user and item.
select
    interactions.user_key,
    peers.peer_key,
    interactions.item_key,
    interactions.weight,
    interactions.rating,
    interactions.liked
from {{ interactions }} as interactions
join {{ peers }} as peers on peers.user_key = interactions.user_key
