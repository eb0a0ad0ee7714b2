-- One row per link that stands now.
select
    user_id,
    followed_id,
    weight
from {{ latest }}
where active
