-- Join itemsets that differ only in their last item, and count where both occur.
-- One row per frequent itemset that is one item longer.
select
    base.set_key as parent_key,
    sibling.item_key,
    cast({{ 'sum(bit_count(base.bits & sibling.bits))' if packed else 'count(*)' }} as bigint) as count
from {{ occurrences }} as base
join {{ occurrences }} as sibling on sibling.part = base.part and sibling.parent_key = base.parent_key
-- Sets grow from their rarest item towards the more common, which have smaller keys. That makes the fewest joins.
where sibling.item_key < base.item_key
{% if one_in is defined %}
    and mod(base.set_key, {{ one_in }}) = 0
{% endif %}
group by base.set_key, sibling.item_key
having {{ 'sum(bit_count(base.bits & sibling.bits))' if packed else 'count(*)' }} >= (select min_count from {{ threshold }} as threshold)
