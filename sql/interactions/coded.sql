-- Keys in the place of ids, where all that counts is who had what. One row per event of a user.
select users.user_key, items.item_key
from {{ events }} as events
join {{ users }} as users on users.user_id = events.user_id
join {{ items }} as items on items.item_id = events.item_id
