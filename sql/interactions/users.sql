-- Number the users in the order of their ids. One row per user.
select
    cast(row_number() over (order by {{ by_bytes('user_id') }}) as integer) as user_key,
    user_id,
    cast({{ 'sum(is_event)' if follows else 'count(*)' }} as integer) as events
{% if follows %}
-- Someone with friends and no events is a user too.
from (
    select user_id, 1 as is_event from {{ events }} as events
    union all
    select user_id, 0 from {{ follows }} as follows
    union all
    select followed_id, 0 from {{ follows }} as follows
) as mentions
{% else %}
from {{ events }} as mentions
{% endif %}
where user_id is not null
group by user_id
