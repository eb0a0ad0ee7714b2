-- Whether users are mostly single sessions, and whether items are mostly wanted only while new. One row.
with visitors as (
    select count(*) as interactions, max(pairs.time) - min(pairs.time) as stay
    from {{ pairs }} as pairs
    group by user_key
),

arrivals as (
    select item_key, min(pairs.time) as arrived
    from {{ pairs }} as pairs
    group by item_key
),

in_sessions as (
    select sum(case when stay <= {{ session_days }} * 86400 then interactions else 0 end) * {{ 1.0 }} / sum(interactions) as share
    from visitors
    where stay > 0
),

while_new as (
    select avg(case when pairs.time - arrivals.arrived <= {{ new_days }} * 86400 then {{ 1.0 }} else 0 end) as share
    from {{ pairs }} as pairs
    join arrivals using (item_key)
    where pairs.time > arrivals.arrived
)

select
    coalesce(in_sessions.share, 0) as in_sessions,
    coalesce(while_new.share, 0) as while_new
from in_sessions
cross join while_new
