-- The rows of a relation that belong to some users.
select whole.*
from {{ relation }} as whole
where whole.user_key in (select user_key from {{ chosen }} as chosen)
