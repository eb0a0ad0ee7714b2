-- The people whom each user follows, each counting for less the more there are. One row per link.
select
    follower.user_key,
    followed.user_key as similar_key,
    links.weight / max(links.weight) over (partition by follower.user_key)
        / sqrt(cast(count(*) over (partition by follower.user_key) as {{ double }})) as score
from {{ links }} as links
join {{ followers }} as follower on follower.user_id = links.user_id
join {{ users }} as followed on followed.user_id = links.followed_id
