-- The interactions, where a rare item says more about a user than a popular one. One row per user and item.
select
    interactions.user_key,
    interactions.item_key,
    pow(cast(greatest(items.users, 1) as {{ double }}), {{ -settings.graph_from_power }}) as weight
from {{ interactions }} as interactions
join {{ items }} as items on items.item_key = interactions.item_key
