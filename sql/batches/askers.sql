-- The users who are asked about. One row per user, with no user_id for one who is unknown.
-- Those who are new since the build get keys after the model's.
with newcomers as (
    select user_id from {{ events }} as events
{% if follows %}
    union all
    select user_id from {{ follows }} as follows
{% endif %}
)

select
    cast(coalesce(known.user_key, highest.user_key + asked.line) as integer) as user_key,
    coalesce(known.user_id, active.user_id) as user_id,
    asked.user_id as asked_id,
    asked.line
from {{ asked }} as asked
cross join (select coalesce(max(user_key), 0) as user_key from {{ known }} as known) as highest
left join {{ known }} as known on cast(known.user_id as {{ text }}) = asked.user_id
left join (
    select distinct user_id
    from newcomers
    where cast(user_id as {{ text }}) in (select user_id from {{ asked }} as asked)
) as active on cast(active.user_id as {{ text }}) = asked.user_id
