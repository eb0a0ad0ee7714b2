{% set where = where_and() %}
-- The itemsets that were asked for. One row per itemset.
select set_key, itemsets.count
from {{ itemsets }} as itemsets
{% if search.max_length %}
{{ where() }} size <= {{ search.max_length }}
{% endif %}
{% for item in required %}
{{ where() }} set_key in (
        select subsets.set_key
        from {{ subsets }} as subsets
        join {{ items }} as items on items.item_key = subsets.item_key
        where {{ is_one_of('items.item_id', [item]) }}
    )
{% endfor %}
{% if search.maximal %}
    -- Maximal: no item can be added and leave it frequent.
{{ where() }} not exists (select 1 from {{ subsets }} as subsets where subsets.subset_key = itemsets.set_key)
{% elif search.closed %}
    -- Closed: no item can be added without losing a transaction.
{{ where() }} not exists (
        select 1
        from {{ subsets }} as subsets
        join {{ itemsets }} as superset on superset.set_key = subsets.set_key
        where subsets.subset_key = itemsets.set_key and superset.count = itemsets.count
    )
{% endif %}
