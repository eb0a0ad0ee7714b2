-- The items that a list may hold, once it must also keep to some. One row per item.
{% if allowed %}
select item_key, boost, category
from {{ allowed }} as allowed
{% else %}
select item_key, {{ 1.0 }} as boost, cast(null as integer) as category
from {{ items }} as items
{% endif %}
where item_key in (select item_key from {{ kept }} as kept)
