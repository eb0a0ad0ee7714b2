-- The frequent itemsets of {{ size }} items, each as a shorter one (its parent) and one more item. One row per itemset.
select
    cast(
        (select max(set_key) from {{ shorter }} as shorter)
        + row_number() over ({{ '' if any_order else 'order by counted.parent_key, counted.item_key' }})
        as integer
    ) as set_key,
    counted.parent_key,
    counted.item_key,
    counted.count,
    parent.count as parent_count,
    -- If the new item loses no transaction, the parent is a twin.
    coalesce(counted.twin_key, case when counted.count = parent.count then parent.set_key end) as twin_key,
    -- The new item slots in among the parent's, so that the places stay sorted.
    least(parent.place_1, added.place_1) as place_1,
{% for n in range(2, size) %}
    greatest(parent.place_{{ n - 1 }}, least(parent.place_{{ n }}, added.place_1)) as place_{{ n }},
{% endfor %}
    greatest(parent.place_{{ size - 1 }}, added.place_1) as place_{{ size }}
from {{ counted }} as counted
join {{ shorter }} as parent on parent.set_key = counted.parent_key
join {{ singles }} as added on added.item_key = counted.item_key
