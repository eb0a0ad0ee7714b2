-- The items that a cart's list may hold, with their places in a new visitor's list. One row per item.
select
    items.item_id,
    items.item_key,
    lists.rank as place,
    {%+ if allowed %}allowed.category{% else %}cast(null as integer) as category{% endif +%}
from {{ lists }} as lists
join {{ items }} as items on items.item_key = lists.item_key
{% if allowed %}
join {{ allowed }} as allowed on allowed.item_key = lists.item_key
{% endif %}
