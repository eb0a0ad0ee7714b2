-- A placement's stored lists as candidates, in the order that they had. One row per user and item.
with owned as (
    select users.user_key, stored.item_key, stored.rank, stored.score, stored.source, stored.reason
    from {{ stored }} as stored
    join {{ users }} as users on users.user_id = stored.user_id
    where stored.placement = {{ name }}
    union all
    -- The list for a new visitor.
    select users.user_key, stored.item_key, stored.rank, stored.score, stored.source, stored.reason
    from {{ stored }} as stored
    cross join {{ users }} as users
    where stored.placement = {{ name }} and stored.user_id is null and users.user_id is null
)

select user_key, item_key, cast({{ n }} + 1 - rank as {{ double }}) as score, score as stored_score, source, reason
from owned
