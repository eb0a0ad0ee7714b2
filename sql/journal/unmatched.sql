{% from 'macros/posted.sql' import is_same_event %}
-- The posted events that are not among the stored ones. One row per event.
-- Guests are looked up apart, since only = can use an index on the user.
select *
from {{ posted }} as posted
where posted.user_id is not null and not exists (
    select 1
    from {{ stored }} as stored
{% if dialect == 'sqlite' %}
    where stored.user_id = posted.user_id
{% else %}
    where cast(stored.user_id as {{ text }}) = cast(posted.user_id as {{ text }})
{% endif %}
        and {{ is_same_event() }}
)
union all
select *
from {{ posted }} as posted
where posted.user_id is null and not exists (
    select 1
    from {{ stored }} as stored
    where stored.user_id is null
        and {{ is_same_event() }}
)
