-- Move one more item from the left side to the right. That never raises confidence, so only rules
-- that passed are tried. One row per rule that is still confident enough.
select
    subsets.subset_key as antecedent_key,
    consequent.set_key as consequent_key,
    subsets.item_key as moved_key,
    splits.count,
    antecedent.count as antecedent_count
from {{ splits }} as splits
join {{ subsets }} as subsets on subsets.set_key = splits.antecedent_key
join {{ itemsets }} as antecedent on antecedent.set_key = subsets.subset_key
join {{ consequents }} as consequent
    on consequent.parent_key = splits.consequent_key and consequent.item_key = subsets.item_key
-- Items move in one order, so each right side is reached once.
where subsets.item_key < splits.moved_key
    and cast(splits.count as {{ double }}) / antecedent.count >= {{ min_confidence }}
{% if limit %}
limit {{ limit }}
{% endif %}
