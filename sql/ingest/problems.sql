-- One row per problem that rows of a source have, with the first such row.
select
    problem,
    count(*) as total,
    min(rowid) as first_row,
    arg_min(bad_value, rowid) as value
from {{ parsed }}
where problem is not null
group by problem
order by first_row
