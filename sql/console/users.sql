-- The users whose id starts with some text, the shortest id first. One row per user.
select cast(user_id as {{ text }}) as user_id, count(*) as events
from {{ events }} as events
where strpos(lower(cast(user_id as {{ text }})), lower({{ wanted }})) = 1
group by events.user_id
order by length(cast(user_id as {{ text }})), 1
limit {{ most }}
