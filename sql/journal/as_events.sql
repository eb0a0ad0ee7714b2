{% macro typed(id) %}{% if id in types %}cast({{ id }} as {{ types[id] }}) as {% endif %}{{ id }}{% endmacro %}
-- Posted events with the columns of `events`, and whether an export cannot have their time. One row per event.
select
    {{ typed('user_id') }},
    {{ typed('item_id') }},
    {{ from_seconds('seconds') }} as timestamp,
    event,
    rating,
    quantity,
    {{ typed('basket_id') }},
    price,
    cast(null as integer) as load_id,
    is_untimed
from {{ posted }} as posted
