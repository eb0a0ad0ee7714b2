-- Enough points to draw the popularity curve. One row per point, from the most used item.
with used as (
    select items.item_key, items.users, catalog.in_head
    from {{ items }} as items
    join {{ catalog }} as catalog on catalog.item_key = items.item_key
    where items.users > 0
),

totals as (
    select
        count(*) as items,
        sum(case when in_head then 1 else 0 end) as head_items,
        cast(sum(case when in_head then users else 0 end) as {{ double }}) / sum(users) as head_use
    from used
)

select item_key as place, users, head_items, head_use
from used
cross join totals
where item_key <= 20
    or item_key in (head_items, items)
    or mod(item_key, cast(ceil(items / {{ 200.0 }}) as integer)) = 0
order by item_key
