-- The pairs, with the rating that the mean and the biases alone would give. One row per pair.
select
    pairs.*,
    overall.mean{{ ' + coalesce(users.bias, 0)' if users else '' }}{{ ' + coalesce(items.bias, 0)' if items else '' }} as expected
from {{ pairs }} as pairs
cross join {{ mean }} as overall
{% if users %}
left join {{ users }} as users on users.user_key = pairs.user_key
{% endif %}
{% if items %}
left join {{ items }} as items on items.item_key = pairs.item_key
{% endif %}
