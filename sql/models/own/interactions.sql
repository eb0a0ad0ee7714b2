-- What a Python model learns from, in an order that does not depend on the engine. One row per user and liked item.
select
    interactions.user_key,
    cast(items.item_id as {{ text }}) as item_id,
    cast(interactions.weight as {{ double }}) as weight
from {{ interactions }} as interactions
join {{ items }} as items on items.item_key = interactions.item_key
order by interactions.user_key, interactions.item_key
