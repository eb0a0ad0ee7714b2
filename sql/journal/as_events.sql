{% macro typed(id) %}{% if id in types %}cast({{ id }} as {{ types[id] }}) as {% endif %}{{ id }}{% endmacro %}
-- Posted events with the columns of `events`. One row per event.
select
    {{ typed('user_id') }},
    {{ typed('item_id') }},
    {{ from_seconds('seconds') }} as timestamp,
    event,
    rating,
    quantity,
    {{ typed('basket_id') }},
    price,
    cast({{ load_id }} as integer) as load_id
from {{ posted }} as posted
{% if stored is defined %}
-- A site may post an event and also export it, at the same time to the microsecond.
where not exists (
    select 1
    from {{ stored }} as stored
{% if load_id %}
    where cast(stored.user_id as {{ text }}) is not distinct from posted.user_id
{% else %}
    -- Only = can use an index on the user's own table.
    where cast(stored.user_id as {{ text }}) = posted.user_id
{% endif %}
        and cast(stored.item_id as {{ text }}) = posted.item_id
        and {{ seconds('stored.timestamp') }} = posted.seconds
        and coalesce(stored.event, '') = coalesce(posted.event, '')
)
{% endif %}
