-- Summed over the users that an item shares with another, this weight orders the others by cosine.
-- One row per user and item.
select interactions.user_key, interactions.item_key, 1 / sqrt(cast(greatest(items.users, 1) as {{ double }})) as weight
from {{ interactions }} as interactions
join {{ items }} as items on items.item_key = interactions.item_key
