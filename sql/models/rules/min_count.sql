-- Raise the count that an itemset needs, until at most {{ most }} of these reach it. One row.
with placed as (
    select itemsets.count, row_number() over (order by itemsets.count desc) as place
    from {{ itemsets }} as itemsets
)

select coalesce((select placed.count + 1 from placed where place = {{ most + 1 }}), min_count) as min_count
from {{ before }} as threshold
