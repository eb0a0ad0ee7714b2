-- Events that came as text, with their types and nulls again. One row per event.
select
    nullif(user_id_text, '') as user_id,
    item_id_text as item_id,
    cast(nullif(timestamp_text, '') as timestamp) as timestamp,
    nullif(event_text, '') as event,
    cast(nullif(rating_text, '') as {{ double }}) as rating,
    cast(nullif(quantity_text, '') as {{ double }}) as quantity,
    nullif(basket_id_text, '') as basket_id,
    cast(nullif(price_text, '') as {{ double }}) as price,
    cast(null as integer) as load_id
from {{ cells }} as cells
