-- How many events are dated after now. One row.
select count(*) as events
from {{ events }} as events
where {{ seconds('events.timestamp') }} > {{ seconds('current_timestamp') }}
