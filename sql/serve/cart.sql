-- A cart as a history of this moment. One row per item that the model knows.
select
    0 as user_key,
    items.item_key,
    {{ 1.0 }} as weight,
    facts.max_rating as rating,
    facts.latest as time,
    1 as occasions,
    true as liked
from {{ items }} as items
cross join {{ facts }} as facts
where {{ is_one_of('items.item_id', cart) }}
