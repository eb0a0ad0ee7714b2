-- What each order line calls its item. One row per line.
select item_id, nullif(trim(event), '') as title
from {{ events }} as events
