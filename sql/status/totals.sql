{% set time = seconds('events.timestamp') %}
-- The size of the log. One row. Times are seconds since 1970.
select
    count(*) as events,
    count(distinct user_id) as users,
    count(distinct item_id) as items,
    (select count(distinct user_id) from {{ baskets }} as lines) as baskets,
    count(*) - count(user_id) as guest_events,
    count(case when {{ time }} > {{ seconds('current_timestamp') }} + 86400 then 1 end) as future_events,
    max(case when {{ time }} <= {{ seconds('current_timestamp') }} + 86400 then {{ time }} end) as latest,
    cast(min(events.timestamp) as date) as first_day,
    cast(max(events.timestamp) as date) as last_day
from {{ events }} as events
