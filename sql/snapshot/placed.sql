-- The placements that a copy holds, and whether their lists are items' or users'. One row per placement.
select distinct placement, viewed_id is not null as for_items
from {{ lists }} as lists
