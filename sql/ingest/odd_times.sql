-- One row: how many events are in the future, and how many have a stand-in for no time, such as 1970-01-01.
select
    count(*) filter (where timestamp > {{ tomorrow }}) as future,
    if(max(timestamp) > timestamp '1990-01-01', count(*) filter (where timestamp < timestamp '1971-01-01'), 0) as blank,
    min(timestamp) as earliest,
    max(timestamp) as latest
from {{ rows }}
