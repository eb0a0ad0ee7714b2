-- What reaching the target is called in a reason. One row.
select coalesce(nullif(min(action), 'showed interest in'), 'went on to choose') as done
from {{ types }} as types
where is_target
