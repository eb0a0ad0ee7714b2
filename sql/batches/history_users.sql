-- The users or sessions of some histories, with keys after those that the model has. One row per user.
select
    cast(highest.user_key + row_number() over (order by {{ by_bytes('user_id') }}) as integer) as user_key,
    user_id
from (select distinct user_id from {{ events }} as events where user_id is not null) as newcomers
cross join (select coalesce(max(user_key), 0) as user_key from {{ known }} as known) as highest
