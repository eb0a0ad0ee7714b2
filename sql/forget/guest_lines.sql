{% from 'macros/forgotten.sql' import is_in_basket, their_baskets %}
-- How many lines with no user are in some users' baskets. One row per user who has any.
with guests as (
    select basket_id, events.timestamp, count(*) as total
    from {{ events }} as events
    where user_id is null and basket_id is not null
    group by basket_id, events.timestamp
),

owned as (
    select min(theirs.user_id) as user_id, guests.total
    from guests
    join (
        {{ their_baskets(events, is_one_of('user_id', users)) }}
    ) as theirs on {{ is_in_basket('guests') }}
    group by guests.basket_id, guests.timestamp, guests.total
)

select user_id, cast(sum(total) as bigint) as total
from owned
group by user_id
