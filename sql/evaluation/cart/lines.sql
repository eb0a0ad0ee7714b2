-- What is in the carts, under a model's keys. One row per cart and item that the model knows.
select
    carts.user_key,
    items.item_key
from {{ divided }} as divided
join {{ carts }} as carts on carts.user_id = divided.user_id
join {{ items }} as items on cast(items.item_id as {{ text }}) = divided.item_id
where divided.in_cart
