-- The users with more items than a person would have (max_history), such as crawlers. One row per user.
select users.user_key, users.user_id, count(distinct events.item_id) as items
from {{ users }} as users
join {{ events }} as events on events.user_id = users.user_id
where users.events > {{ max_history }}
group by users.user_key, users.user_id
having count(distinct events.item_id) > {{ max_history }}
