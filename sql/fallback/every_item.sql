-- The fallback's popularity, with the catalogue's items that nobody has had. One row per item.
select
    items.item_key,
    coalesce(fallback.users, 0) as users,
    coalesce(fallback.popularity, 0) as popularity,
    items.in_catalog
from {{ items }} as items
left join {{ fallback }} as fallback using (item_key)
