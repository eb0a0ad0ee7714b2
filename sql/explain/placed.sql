-- The item's place in a list. One row, or none if it is not there.
select lists.*
from {{ lists }} as lists
join {{ target }} as target on target.item_key = lists.item_key
