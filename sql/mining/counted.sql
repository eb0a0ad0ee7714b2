{% set together = 'sum(bit_count(base.bits & sibling.bits))' if packed else 'count(*)' %}
-- The frequent itemsets that are one item longer. One row per itemset.
-- Sets grow from their rarest item towards the more common, which have smaller keys. That makes the fewest joins.

-- Join itemsets that differ only in their last item, and count where both occur.
select
    base.set_key as parent_key,
    sibling.item_key,
    cast({{ together }} as bigint) as count,
    cast(null as integer) as twin_key
from {{ occurrences }} as base
join {{ occurrences }} as sibling on sibling.part = base.part and sibling.parent_key = base.parent_key
where sibling.item_key < base.item_key
    and not base.has_twin
{% if one_in is defined %}
    and mod(base.set_key, {{ one_in }}) = 0
{% endif %}
group by base.set_key, sibling.item_key
having {{ together }} >= (select min_count from {{ threshold }} as threshold)

union all

-- A twin is a shorter set that is in exactly the same transactions. It has grown already, so copy its counts.
select
    base.set_key,
    grown.item_key,
    grown.count,
    coalesce(grown.twin_key, grown.set_key)
from {{ level }} as base
join {{ known }} as grown on grown.parent_key = base.twin_key
where grown.item_key < base.item_key
{% if one_in is defined %}
    and mod(base.set_key, {{ one_in }}) = 0
{% endif %}
