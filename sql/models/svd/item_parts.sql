-- A gap is filled with its item's part plus its user's part. One row per rated item.
select rated.item_key, overall.mean{{ ' + biases.bias' if baseline.items else '' }} as part
from (select distinct item_key from {{ ratings }} as ratings) as rated
cross join {{ baseline.mean }} as overall
{% if baseline.items %}
join {{ baseline.items }} as biases on biases.item_key = rated.item_key
{% endif %}
