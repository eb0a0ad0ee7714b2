-- The users whom one member serves. One row per user.
select user_key
from {{ choices }} as choices
where member = {{ member }}
