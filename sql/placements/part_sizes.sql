-- Whether several segments share each pass, and its pairs of a list and an item. One row per pass.
select part, count(*) > 1 as shared, cast(sum(pairs) as bigint) as pairs
from {{ parts }} as parts
group by part
order by part
