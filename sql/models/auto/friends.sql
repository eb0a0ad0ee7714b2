-- The people whom each user follows, each counting for less the more there are. One row per link.
select
    user_key,
    followed_key as similar_key,
    weight / max(weight) over (partition by user_key)
        / sqrt(cast(count(*) over (partition by user_key) as {{ double }})) as score
from {{ links }} as links
where weight > 0
