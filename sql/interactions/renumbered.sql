-- The same pairs under the final item keys. One row per user and item.
select pairs.user_key, items.item_key{% for column in extras %}, pairs.{{ column }}{% endfor +%}
from {{ pairs }} as pairs
join {{ items }} as items on items.draft_key = pairs.item_key
