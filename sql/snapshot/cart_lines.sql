-- A cart for each item, which holds it alone. Their keys come after the users'. One row per item.
select
    cast(highest.user_key + items.item_key as integer) as user_key,
    (select user_id from {{ tables.users }} as users where false) as user_id,
    items.item_key
from {{ tables.items }} as items
cross join (select coalesce(max(user_key), 0) as user_key from {{ tables.users }} as users) as highest
where items.users >= {{ min_users }}
