-- The items that a list may hold today. One that has no events goes with its row in the catalogue. One row per item.
select item_key
from {{ items }} as items
where (users > 0 or in_catalog)
{% if allowed %}
    and item_key in (select item_key from {{ allowed }} as allowed)
{% endif %}
