-- The power of two that brings each user's largest factor near 1. One row per user.
select user_key, pow(2, ceil(log2(max(abs(weight))))) as scale
from {{ users }} as users
where weight <> 0
group by user_key
