-- What models are asked, without the answers. One row per user and item.
select distinct user_id, item_id
from {{ events }} as events
where user_id is not null and rating is not null
