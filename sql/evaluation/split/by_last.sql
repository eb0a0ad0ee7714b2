-- Each user's last steps. One row per event, with part 1 from the first of those steps on.
-- A step is a time when the user took up an item{{ '' if repeats else ' that was new to them' }}. Events at one time have no order.
with steps as (
    select user_id, min(moment) as moment
    from {{ moments }} as moments
    where user_id is not null and moment is not null and coalesce(quantity, 1) > 0
    group by user_id, {{ 'moment' if repeats else 'item_id' }}
),

numbered as (
    select
        user_id,
        moment,
        dense_rank() over (partition by user_id order by moment desc) as from_end,
        min(moment) over (partition by user_id) as first_moment
    from steps
),

-- A user's first step is always learned from.
cuts as (
    select user_id, min(moment) as cut
    from numbered
    where from_end <= {{ last }} and moment > first_moment
    group by user_id
)

select
    moments.*,
    case when moments.moment >= cuts.cut then 1 else 0 end as part
from {{ moments }} as moments
left join cuts on cuts.user_id = moments.user_id
