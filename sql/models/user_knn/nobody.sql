-- A neighbourhood with no one in it. No rows.
select user_key, user_key as similar_key, {{ 1.0 }} as score
from {{ users }} as users
where false
