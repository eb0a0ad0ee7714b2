-- How many events there are, and how many have each optional column. One row.
select
    count(*) as events,
    count(user_id) as has_user,
    count(events.timestamp) as has_time,
    count(event) as has_event,
    count(rating) as has_rating,
    count(quantity) as has_quantity,
    count(basket_id) as has_basket,
    count(price) as has_price
from {{ events }} as events
