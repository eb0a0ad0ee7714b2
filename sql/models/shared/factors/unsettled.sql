-- The factors of the users who must meet every item. One row per user and factor.
select user_key, factor, weight
from {{ users }} as users
where user_key not in (select user_key from {{ settled }} as settled)
