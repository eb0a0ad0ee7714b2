-- Another tool's lists, which were read as events with the order as their rating. One row per user and item.
select
    cast(user_id as {{ text }}) as user_id,
    cast(item_id as {{ text }}) as item_id,
    {{ 'rating' if lowest_first else '-rating' }} as place
from {{ events }} as events
where user_id is not null
