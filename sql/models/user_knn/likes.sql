-- What neighbours have to recommend. One row per user and item.
select user_key, peer_key, item_key, weight
from {{ profiles }} as profiles
where liked
