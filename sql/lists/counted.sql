-- Lists of items for items, with how many users each pair shares. One row per item and rank.
select
    lists.item_key,
    lists.similar_key,
    lists.rank,
    lists.score,
    lists.source,
    cast(coalesce(shared.{{ count }}, 0) as integer) as together
from {{ lists }} as lists
left join {{ shared }} as shared on shared.item_key = lists.item_key and shared.similar_key = lists.similar_key
