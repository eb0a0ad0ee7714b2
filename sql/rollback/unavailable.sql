-- One row of a stored list whose item may no longer be listed, if there is any.
select item_key
from {{ lists }} as lists
where not exists (select 1 from {{ listable }} as listable where listable.item_key = lists.item_key)
limit 1
