-- Every given item: those that are ranked, and then the others in their order. One row per rank.
select
    asker.user_key,
    items.item_key,
    given.item_id as asked_item,
    cast(row_number() over (order by lists.rank is null, lists.rank, given.place) as integer) as rank,
    coalesce(lists.score, 0) as score,
    coalesce(lists.source, 'unranked') as source,
    lists.reason,
    lists.reason_key
from {{ given }} as given
cross join {{ asker }} as asker
left join {{ items }} as items on cast(items.item_id as {{ text }}) = given.item_id
left join {{ lists }} as lists on lists.item_key = items.item_key
