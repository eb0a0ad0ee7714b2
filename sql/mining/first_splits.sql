-- Take one item out of an itemset, as the right side. One row per rule that is confident enough.
select
    subsets.subset_key as antecedent_key,
    subsets.item_key as consequent_key,
    subsets.item_key as moved_key,
    itemsets.count,
    antecedent.count as antecedent_count
from {{ chosen }} as itemsets
join {{ subsets }} as subsets on subsets.set_key = itemsets.set_key
join {{ itemsets }} as antecedent on antecedent.set_key = subsets.subset_key
where cast(itemsets.count as {{ double }}) / antecedent.count >= {{ min_confidence }}
{% if limit %}
limit {{ limit }}
{% endif %}
