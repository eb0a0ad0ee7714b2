-- What having an item adds to another's score, or takes from it. One row per pair.
with sizes as (
    select item_key, pow(cast(greatest(users, 1) as {{ double }}), {{ settings.popularity_power }}) as size
    from {{ items }} as items
)

select solved.item_key, solved.similar_key, solved.weight * from_item.size / to_item.size as score
from {{ solved }} as solved
join sizes as from_item on from_item.item_key = solved.item_key
join sizes as to_item on to_item.item_key = solved.similar_key
