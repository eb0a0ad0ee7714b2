-- Each item in the sampled users' lists, beside each of their own. One row per user and pair of items.
select lists.user_key, lists.item_key, seen.item_key as own_key
from {{ lists }} as lists
join {{ seen }} as seen on seen.user_key = lists.user_key
