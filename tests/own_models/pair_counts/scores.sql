select history.user_key, together.other_key as item_key, together.users as score
from {{ history }} as history
join {{ together }} as together on together.item_key = history.item_key
join {{ catalog }} as catalog on catalog.item_key = together.other_key
where catalog.title <> '-- withdrawn'
