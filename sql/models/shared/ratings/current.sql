-- What some users have, within the time window. One row per user and item.
select
    user_key,
    item_key,
    weight,
{% if cart %}
    -- An item in a cart counts as one that was liked as much as can be.
    coalesce(rating, facts.max_rating) as rating,
{% else %}
    rating,
{% endif %}
    liked
from {{ seen }} as seen
cross join {{ facts }} as facts
{% if window_days %}
where coalesce(seen.time >= facts.latest - {{ window_days }} * 86400, true)
{% endif %}
