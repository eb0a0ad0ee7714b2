-- The rows of a source that have no problem.
select
    * exclude (problem, bad_value),
    rowid as position
from {{ parsed }}
where problem is null
