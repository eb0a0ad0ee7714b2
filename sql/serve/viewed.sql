-- The item that is asked about. One row, or none if the model does not know it.
select item_key, item_id
from {{ items }} as items
where {{ is_one_of('item_id', [item]) }}
