-- The rows that are not about an excluded item.
select *
from {{ relation }} as every_row
where not {{ is_excluded('item_id', excluded) }}
