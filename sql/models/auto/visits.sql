-- The visits of users who also have an earlier history. One row per user and item.
select user_key, item_key, {{ weight }} * as_all as weight
from {{ histories }} as histories
where joins_history = 1
