-- A number that changes when any event or follow does, even by plain SQL. One row.
select sum(part)
from (
    select hash(user_id, item_id, timestamp, event, rating, quantity, basket_id, price, load_id) as part
    from {{ source.events }} as events
{% if source.follows %}
    union all
    select hash(follows) from {{ source.follows }} as follows
{% endif %}
) as parts
