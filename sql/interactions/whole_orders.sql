-- Some shops say who and when on only one line of an order. Give that to its other lines. One row per event.
with timed as (
    select
        events.*,
        coalesce(events.timestamp, case when basket_id is not null then min(events.timestamp) over (partition by basket_id) end) as moment
    from {{ events }} as events
),

-- A till's numbers start again, so another day makes another order.
named as (
    select
        timed.*,
        first_value(user_id) over (partition by basket_id, cast(moment as date) order by user_id nulls last) as first_user,
        first_value(user_id) over (partition by basket_id, cast(moment as date) order by user_id desc nulls last) as last_user
    from timed
)

select
    coalesce(user_id, case when basket_id is not null and first_user = last_user then first_user end) as user_id,
    item_id,
    moment as timestamp,
    event,
    rating,
    quantity,
    basket_id,
    price,
    load_id
from named
