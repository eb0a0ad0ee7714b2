-- The stored itemsets, from the most frequent. One row per itemset.
select *
from {{ relation }} as itemsets
{% if n %}
-- Lists are slow to compare, so find the lowest count that is shown first.
where itemsets.count >= (
    select min(best.count)
    from (select counts.count from {{ relation }} as counts order by counts.count desc limit {{ n }}) as best
)
{% endif %}
order by itemsets.count desc, size, items
{% if n %}
limit {{ n }}
{% endif %}
