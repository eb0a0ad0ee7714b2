-- The values that are known: ratings, or weights where the events have no ratings. One row per user and item.
select
    user_key,
{% if peer_key is defined %}
    peer_key,
{% endif %}
    item_key,
    {{ column }} as rating,
    liked
from {{ interactions }} as interactions
where {{ column }} is not null
