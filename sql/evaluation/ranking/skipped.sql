-- How many users had held-out events, but no test item in any fold. One row.
select count(distinct tested.user_id) as skipped_users
from {{ tested }} as tested
where not exists (select 1 from {{ judged }} as judged where judged.user_id = tested.user_id)
