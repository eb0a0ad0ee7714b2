-- How many items of the catalogue have no usable vector. One row.
select count(*) as items
from {{ items }} as items
where in_catalog and item_key not in (select item_key from {{ directions }} as directions)
