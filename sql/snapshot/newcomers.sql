-- The list for someone with no events. One row per rank.
select
    cast({{ model }} as {{ text }}) as model,
    lists.rank,
    items.item_id,
    lists.score,
    lists.source
from {{ lists }} as lists
join {{ items }} as items on items.item_key = lists.item_key
