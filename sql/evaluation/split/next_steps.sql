-- Up to {{ most }} moments at which a session that began after the cut went on. One row per session and moment.
with moments as (
    select
        user_id,
        events.timestamp,
        row_number() over (partition by user_id order by events.timestamp) as step
    from {{ test }} as events
    where user_id is not null
        and not exists (select 1 from {{ train }} as earlier where earlier.user_id = events.user_id)
    group by user_id, events.timestamp
),

named as (
    select
        user_id,
        moments.timestamp,
        cast(user_id as {{ text }}) || ' at step ' || cast(step as {{ text }}) as question
    from moments
    where step > 1
)

select user_id, named.timestamp, question
from named
order by {{ text_hash('question') }}, {{ by_bytes('question') }}
limit {{ most }}
