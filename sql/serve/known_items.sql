-- Which of some ids the model knows. One row per item.
select cast(item_id as {{ text }}) as item_id
from {{ items }} as items
where {{ is_one_of('item_id', asked) }}
