{% set time = seconds('recent.timestamp') %}
-- How many events are later than the last one that a build saw, mistyped years aside. One row.
select count(*) as events
from {{ events }} as recent
cross join {{ facts }} as facts
where {{ time }} > facts.latest and {{ time }} <= {{ seconds('current_timestamp') }} + 86400
    -- A crawler's times do not count as the latest.
    and not exists (
        select 1 from {{ users }} as users where users.user_id = recent.user_id and users.events > {{ max_history }}
    )
