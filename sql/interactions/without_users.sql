-- The events, less those of the users who are set aside, such as crawlers. One row per event.
select events.*
from {{ events }} as events
where not exists (select 1 from {{ users }} as left_out where left_out.user_id = events.user_id)
