-- How many itemsets are in only one of two results, or have other counts there. One row.
select count(*) as total
from (
    select 1 as found
    from (
        select cast(items as {{ text }}) as items, stored.count, support from {{ stored }} as stored
        union all
        select cast(items as {{ text }}) as items, mined.count, support from ({{ mined }}) as mined
    ) as results
    group by items, results.count, support
    having count(*) = 1
) as changed
