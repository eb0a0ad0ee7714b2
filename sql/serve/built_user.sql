-- The user's key, if the build's own record of their items is still the whole truth. One row, or none.
select user_key
from {{ users }} as users
where {{ is_one_of('user_id', [user]) }}
    -- The build keeps nothing of a crawler's.
    and users.events <= {{ max_history }}
    -- Plain SQL can add or delete events without a load.
    and (select count(*) from {{ events }} as events) = (select runs.events from {{ runs }} as runs where run_id = {{ run_id }})
