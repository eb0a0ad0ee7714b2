{% from 'macros/events.sql' import is_type %}
-- The event types that have no weight of their own. One row per type.
select distinct lower(trim(event)) as event
from {{ events }} as events
where event is not null and not {{ is_type('event', listed) }}
order by 1
