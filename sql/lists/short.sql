-- The users whose lists are not full. One row per user.
select users.user_key
from {{ users }} as users
where not exists (select 1 from {{ ranked }} as ranked where ranked.user_key = users.user_key and ranked.rank = {{ n }})
