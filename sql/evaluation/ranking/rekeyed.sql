-- Lists from a model with event settings of its own, under the keys that the test uses. One row per user and rank.
select judged.user_key, items.item_key, lists.rank, lists.is_fill
from {{ lists }} as lists
join {{ own_users }} as own_users on own_users.user_key = lists.user_key
join {{ judged }} as judged on judged.user_id = own_users.user_id
join {{ own_items }} as own_items on own_items.item_key = lists.item_key
join {{ items }} as items on items.item_id = own_items.item_id
