-- The judged users, as models take them. One row per user; someone new has no id that a model knows.
select judged.user_key, users.user_id
from {{ judged }} as judged
left join {{ users }} as users on users.user_key = judged.user_key
