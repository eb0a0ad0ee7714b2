-- Basket ids that several users have, as when each user's orders are numbered from 1. One row per id.
select basket_id
from {{ events }} as events
where basket_id is not null
group by basket_id
having min(cast(user_id as {{ text }})) <> max(cast(user_id as {{ text }}))
