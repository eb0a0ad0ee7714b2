-- Events with the basket in the place of the user, so that the same steps count baskets.
select
    basket_id as user_id,
    item_id,
    events.timestamp,
    event,
    rating,
    quantity,
    basket_id
from {{ events }} as events
where basket_id is not null
