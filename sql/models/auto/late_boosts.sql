-- Every item's boost. One that was loaded after the fit gets that of the least used item. One row per item.
with least_used as (
    select boost
    from {{ boosts }} as boosts
    where item_key = {{ last_key }}
)

select items.item_key, coalesce(boosts.boost, least_used.boost) as boost
from {{ items }} as items
left join {{ boosts }} as boosts on boosts.item_key = items.item_key
cross join least_used
