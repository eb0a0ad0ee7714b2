-- The rows of a source that can be stored.
select
    * exclude (problem, bad_value),
    rowid as position
from {{ parsed }}
where problem is null or problem = 'unread price'
