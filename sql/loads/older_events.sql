-- The events of format 1 or 2 with today's columns. They count as the first load. One row per event.
select
    *,
    cast(null as double) as price,
    1 as load_id
from {{ events }}
