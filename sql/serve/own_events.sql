-- One user's events, as they stand now.
select events.*
from {{ events }} as events
where {{ is_one_of('user_id', [user]) }}
