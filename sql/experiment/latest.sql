-- How many events the test has had, and the time of the last one, mistyped years aside. One row.
select count(*) as total, max(case when time <= {{ seconds('current_timestamp') }} + 86400 then time end) as latest
from {{ events }} as events
where phase = 'during'
