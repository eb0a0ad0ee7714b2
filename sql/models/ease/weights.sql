-- What having an item adds to another's score, or takes from it. One row per pair.
select
    solved.item_key,
    solved.similar_key,
    solved.weight * pow(
        cast(greatest(from_item.users, 1) as {{ double }}) / greatest(to_item.users, 1),
        {{ settings.popularity_power }}
    ) as score
from {{ solved }} as solved
join {{ items }} as from_item on from_item.item_key = solved.item_key
join {{ items }} as to_item on to_item.item_key = solved.similar_key
