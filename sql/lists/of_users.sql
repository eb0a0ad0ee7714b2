-- The rows that belong to some users.
select everyone.*
from {{ relation }} as everyone
where user_key in (select user_key from {{ users }} as chosen)
