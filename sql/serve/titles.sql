-- What each item is called. One row per item.
select item_id, cast({{ title | identifier }} as {{ text }}) as title
from {{ catalog }} as catalog
