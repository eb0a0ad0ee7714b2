-- Where a level's itemsets occur: wherever both of the sets that made them do.
-- One row per itemset and {{ 'run of transactions' if packed else 'transaction' }}.
with growing as (
    select set_key, parent_key, item_key, twin_key is not null as has_twin
    from {{ level }} as itemsets
    -- An only child has nothing to join, and those with twins need no counting.
    where parent_key in (
        select parent_key
        from {{ level }} as itemsets
        group by parent_key
        having count(*) > 1 and count(*) > count(twin_key)
    )
)

select
    base.part,
{% if packed %}
    base.bits & sibling.bits as bits,
{% endif %}
    growing.set_key,
    growing.parent_key,
    growing.item_key,
    growing.has_twin
from {{ occurrences }} as base
join growing on growing.parent_key = base.set_key
join {{ occurrences }} as sibling
    on sibling.part = base.part and sibling.parent_key = base.parent_key and sibling.item_key = growing.item_key
