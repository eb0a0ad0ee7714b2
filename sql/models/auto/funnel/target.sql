-- What reaching the target is called in a reason. One row.
select coalesce(min(action), 'bought') as done
from {{ types }} as types
where is_target
