-- Number the users in the order of their ids. One row per user.
with counted as (
    select user_id, count(*) as events
    from {{ events }} as events
    where user_id is not null
    group by user_id
){% if follows %},

-- Someone with friends and no events is a user too.
everyone as (
    select user_id, sum(events) as events
    from (
        select user_id, events from counted
        union all
        select user_id, 0 from {{ follows }} as follows
        union all
        select followed_id, 0 from {{ follows }} as follows
    ) as mentions
    group by user_id
){% endif %}


select
    cast(row_number() over (order by {{ by_bytes('user_id') }}) as integer) as user_key,
    user_id,
    cast(events as integer) as events
from {{ 'everyone' if follows else 'counted' }}
