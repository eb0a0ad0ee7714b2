-- When the latest share of the events begins. One row; the cut is null if all are at one time.
with counted as (
    select moment, count(*) as events
    from {{ moments }} as moments
    where moment is not null
    group by moment
),

running as (
    select
        moment,
        sum(events) over (order by moment) - events as earlier,
        sum(events) over () as total
    from counted
)

select coalesce(
    min(case when earlier > 0 and earlier >= total * {{ 1 - share }} - 1e-6 then moment end),
    max(case when earlier > 0 then moment end)
) as cut
from running
