-- One row: whether the user 0 stands for all guests, as in WooCommerce, and is not the first of ids that start at 0.
with users as (
    select user_id, count(distinct basket_id) as baskets, count(*) as events
    from {{ rows }}
    where user_id is not null
    group by user_id
),

others as (
    select max(baskets) as baskets, sum(baskets) as all_baskets, max(events) as events, bool_or(user_id = '1') as has_one
    from users
    where user_id <> '0'
)

select
    (zero.baskets >= 2 and others.has_one is not true)
    or zero.baskets >= 3 * greatest(others.baskets, 1)
    or (zero.baskets >= greatest(others.all_baskets, 3) and others.all_baskets > others.baskets)
    or zero.events >= 10 * others.events as found
from users as zero, others
where zero.user_id = '0'
