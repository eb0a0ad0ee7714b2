-- The links that start from an item in some histories. Validation reads no others.
select links.*
from {{ links }} as links
where item_key in (select item_key from {{ histories }} as histories)
