-- What is left of a placement's lists, and the popular items that fill them up. One row per user and rank.
select user_key, item_key, rank, stored_score as score, source, reason
from {{ kept }} as kept
union all
select user_key, item_key, rank, {{ 0.0 }}, 'popular', null
from {{ fills }} as fills
