-- The users in some pairs who have a key or events. Those who are new since the build get the next keys.
with known as (
    select user_key, user_id
    from {{ users }} as users
    where cast(user_id as {{ text }}) in (select user_id from {{ pairs }} as pairs)
),

newcomers as (
    select distinct user_id
    from {{ events }} as events
    where cast(user_id as {{ text }}) in (select user_id from {{ pairs }} as pairs)
        and not exists (select 1 from known where known.user_id = events.user_id)
)

select user_key, user_id from known
union all
select cast(highest.user_key + row_number() over (order by {{ by_bytes('user_id') }}) as integer), user_id
from newcomers
cross join (select coalesce(max(user_key), 0) as user_key from {{ users }} as users) as highest
