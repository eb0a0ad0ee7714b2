{% set time = seconds('events.timestamp') %}
-- How many events are later than the last one that a build saw, mistyped years aside. One row.
select count(*) as events
from {{ events }} as events
cross join {{ facts }} as facts
where {{ time }} > facts.latest and {{ time }} <= {{ seconds('current_timestamp') }} + 86400
