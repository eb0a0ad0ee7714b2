-- Each user's list, from the pass that decided it. One row per user and rank.
select user_key, item_key, rank, score
from {{ first }} as first_pass
where user_key in (select user_key from {{ settled }} as settled)
union all
select user_key, item_key, rank, score
from {{ second }} as second_pass
