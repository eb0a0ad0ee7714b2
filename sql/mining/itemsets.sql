-- The result `itemsets`. One row per itemset.
select
    spelled.items,
    spelled.size,
    spelled.count,
    spelled.count / (select cast(total as {{ double }}) from {{ population }} as population) as support
from {{ spelled }} as spelled
{% if chosen %}
where spelled.set_key in (select set_key from {{ chosen }} as chosen)
{% endif %}
