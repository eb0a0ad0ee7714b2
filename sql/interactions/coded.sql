-- Who had what, with keys in the place of ids. One row per user and item.
select {{ 'distinct ' if distinct else '' }}users.user_key, items.item_key
from {{ events }} as events
join {{ users }} as users on users.user_id = events.user_id
join {{ items }} as items on items.item_id = events.item_id
