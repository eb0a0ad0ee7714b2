-- Another tool's lists, which were read as events with the order as their rating, or else as their time.
-- One row per user and item.
select
    cast(user_id as {{ text }}) as user_id,
    cast(item_id as {{ text }}) as item_id,
{% if by_row %}
    {{ seconds('events.timestamp') }} as place
{% else %}
    {{ 'rating' if is_rank else '-rating' }} as place
{% endif %}
from {{ events }} as events
where user_id is not null
