{% from 'macros/posted.sql' import is_same_event %}
{% if delete %}
-- Remove the posted events that another load stands for.
delete
{% else %}
-- The posted events that another load stands for. One row per event.
select user_id, item_id, timestamp, event, rating, quantity, basket_id, price, load_id
{% endif %}
from {{ events }} as posted
where load_id in ({{ commas(posted_loads) }})
    and exists (
        select 1
        from {{ events }} as stored
        -- A file's row is the one to keep, since it may have more columns filled, such as the order's number.
        where (stored.load_id not in ({{ commas(posted_loads) }}) or stored.load_id < posted.load_id)
            and stored.user_id is not distinct from posted.user_id
            and {{ is_same_event() }}
    )
