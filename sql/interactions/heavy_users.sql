-- Those with more items than a person has, such as crawlers. One row per user.
select users.user_key, users.user_id, count(*) as items
from {{ users }} as users
join {{ pairs }} as pairs on pairs.user_key = users.user_key
where users.events > {{ max_history }}
group by users.user_key, users.user_id
having count(*) > {{ max_history }}
