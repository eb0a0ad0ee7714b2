-- What is left of an itemset without one of its items; key 0 is the empty set. One row per itemset and item.
select set_key, item_key, parent_key as subset_key
from {{ level }} as itemsets
{% if shorter %}

union all

-- Take the item from the parent, and put the last item back on.
select itemsets.set_key, of_parent.item_key, subset.set_key
from {{ level }} as itemsets
join {{ shorter_subsets }} as of_parent on of_parent.set_key = itemsets.parent_key
join {{ shorter }} as subset on subset.parent_key = of_parent.subset_key and subset.item_key = itemsets.item_key
{% endif %}
