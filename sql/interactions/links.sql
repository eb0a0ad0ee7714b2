-- Who follows whom, by key. One row per link.
select
    follower.user_key,
    followed.user_key as followed_key,
    coalesce(follows.weight, 1) as weight
from {{ follows }} as follows
join {{ followers }} as follower on follower.user_id = follows.user_id
join {{ users }} as followed on followed.user_id = follows.followed_id
where follower.user_key <> followed.user_key
