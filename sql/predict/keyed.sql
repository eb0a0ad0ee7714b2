-- The pairs, with keys where the user and the item are known. One row per pair.
select pairs.user_id, pairs.item_id, users.user_key, items.item_key
from (select distinct user_id, item_id from {{ pairs }} as pairs) as pairs
left join {{ users }} as users on cast(users.user_id as {{ text }}) = cast(pairs.user_id as {{ text }})
left join {{ items }} as items on cast(items.item_id as {{ text }}) = cast(pairs.item_id as {{ text }})
