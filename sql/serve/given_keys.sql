-- Those of the given items that the model knows, as the lines of one cart. One row per item.
select 0 as user_key, items.item_key, given.place
from {{ given }} as given
join {{ items }} as items on cast(items.item_id as {{ text }}) = given.item_id
