-- One row if the user 0 stands for all guests, as in WooCommerce, and is not the first of ids that go on 1, 2.
with users as (
    select cast(user_id as {{ text }}) as user_id, count(distinct basket_id) as baskets, count(*) as events
    from {{ rows }} as source
    where user_id is not null
    group by source.user_id
),

others as (
    select
        coalesce(max(baskets), 0) as baskets,
        coalesce(sum(baskets), 0) as all_baskets,
        max(events) as events,
        count(case when user_id in ('1', '2', '1.0', '2.0') then 1 end) < greatest(least(count(*), 2), 1) as do_not_count_on
    from users
    where user_id not in ('0', '0.0')
)

select 1 as found
from users as zero
cross join others
where zero.user_id in ('0', '0.0') and (
    (others.do_not_count_on and (zero.baskets >= 2 or zero.events >= 3 * others.events))
    or zero.baskets >= 3 * greatest(others.baskets, 1)
    or (zero.baskets >= greatest(others.all_baskets, 3) and others.all_baskets > others.baskets)
    or zero.events >= 10 * others.events
)
