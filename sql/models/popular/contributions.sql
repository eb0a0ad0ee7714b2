-- A best-seller's score has one cause. One row per user and item.
select
    pairs.user_key,
    pairs.item_key,
    cast('popular' as {{ text }}) as kind,
    cast(null as integer) as because_key,
    cast(null as {{ text }}) as label,
    items.popularity as contribution
from {{ pairs }} as pairs
join {{ items }} as items on items.item_key = pairs.item_key
where items.users > 0
