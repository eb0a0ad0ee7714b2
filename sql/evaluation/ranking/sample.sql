-- Some judged users who have a history, the same for every model. One row per user.
select user_key, user_id
from {{ judged }} as judged
where history > 0
order by {{ text_hash("'sample:' || user_id") }}, user_key
limit {{ size }}
