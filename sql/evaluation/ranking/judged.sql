-- The users who are judged: those with a test item. One row per user.
with wanted as (
    select
        user_key,
        count(*) as test_items,
        sum(case when is_touched then 1 else 0 end) as touched_items,
        sum(case when reachable then 1 else 0 end) as reachable_items
    from {{ truth }} as truth
    group by user_key
),

histories as (
    select user_key, count(*) as history
    from {{ seen }} as seen
    group by user_key
)

select
    wanted.user_key,
    users.user_id,
    wanted.test_items,
    wanted.touched_items,
    wanted.test_items - wanted.touched_items as discovered_items,
    wanted.reachable_items,
    coalesce(histories.history, 0) as history
from wanted
join {{ users }} as users on users.user_key = wanted.user_key
left join histories on histories.user_key = wanted.user_key
