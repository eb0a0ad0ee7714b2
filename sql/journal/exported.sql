{% if delete %}
-- Remove the posted events that a later load has too, with more columns filled, such as the order's number.
delete
{% else %}
-- How many posted events a later load has too. One row.
select count(*)
{% endif %}
from {{ events }} as posted
where load_id in ({{ commas(posted_loads) }})
    and exists (
        select 1
        from {{ events }} as exported
        where exported.load_id > {{ posted_loads | max }}
            and exported.user_id is not distinct from posted.user_id
            and exported.item_id = posted.item_id
            and exported.timestamp = posted.timestamp
            and exported.event is not distinct from posted.event
    )
