-- One row: the first and last time of some events, and whether any has none.
-- Also how many are in the future, and how many have a stand-in for no time, such as 1970-01-01.
select
    min(timestamp) as earliest,
    max(timestamp) as latest,
    count(timestamp) < count(*) as some_untimed,
    count_if(timestamp > {{ tomorrow }}) as future,
    if(max(timestamp) > timestamp '1990-01-01', count_if(timestamp < timestamp '1971-01-01'), 0) as blank
from {{ rows }}
