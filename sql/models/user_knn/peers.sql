-- Number the users from the one with the most items, then by id: the order in which ties are broken.
-- One row per user.
with sizes as (
    select user_key, count(*) as items
    from {{ interactions }} as interactions
    group by user_key
)

select
    users.user_key,
    cast(row_number() over (order by coalesce(sizes.items, 0) desc, users.user_key) as integer) as peer_key
from {{ users }} as users
left join sizes on sizes.user_key = users.user_key
