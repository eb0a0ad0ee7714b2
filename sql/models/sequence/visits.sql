-- Every time that a user came to an item that counts for them. One row per user, item and time.
select distinct
    interactions.user_key,
    interactions.item_key,
    {{ seconds('events.timestamp') }} as time,
    interactions.liked
from {{ events }} as events
join {{ users }} as users on users.user_id = events.user_id
join {{ items }} as items on items.item_id = events.item_id
join {{ interactions }} as interactions
    on interactions.user_key = users.user_key and interactions.item_key = items.item_key
where coalesce(events.quantity, 1) > 0
