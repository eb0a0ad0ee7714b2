-- The users with the most items, beside figures for all users. One row per user, the heaviest first.
-- A user with n items links n * n pairs of them, so one crawler can outweigh everyone else.
with sizes as (
    select user_id, count(distinct item_id) as items
    from {{ events }} as events
    where user_id is not null
    group by user_id
),

everyone as (
    select
        count(*) as users,
        count(case when items = 1 then 1 end) as one_item_users,
        sum(cast(items as {{ double }})) as links,
        sum(cast(items as {{ double }}) * items) as pairs
    from sizes
)

select
    sizes.user_id,
    sizes.items,
    cast(sizes.items as {{ double }}) * sizes.items / everyone.pairs as share_of_pairs,
    sizes.items / nullif((everyone.links - sizes.items) / nullif(everyone.users - 1, 0), 0) as times_the_others,
    everyone.users,
    everyone.one_item_users
from sizes
cross join everyone
order by sizes.items desc, {{ by_bytes('sizes.user_id') }}
limit {{ limit }}
