-- How many baskets hold each item, under the name that a count of users has. One row per item.
select items.item_key, items.item_id, cast(counted.baskets as integer) as users
from {{ items }} as items
join (
    select item_key, count(*) as baskets from {{ lines }} as lines group by item_key
) as counted using (item_key)
