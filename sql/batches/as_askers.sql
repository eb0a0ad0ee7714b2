-- Users whose ids are as they were given. One row per user.
select user_key, user_id, user_id as asked_id, user_key as line
from {{ users }} as users
