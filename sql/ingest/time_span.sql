-- One row: the first and last time of some events, and whether any has none.
select
    min(timestamp) as earliest,
    max(timestamp) as latest,
    count(timestamp) < count(*) as some_untimed
from {{ rows }}
