{% from 'macros/experiment.sql' import arm %}
-- What each user in the test did. One row per user.
-- They were known before it began, or were shown a list. A first purchase alone does not count
-- someone in, since the arm may have caused it.
with members as (
    select user_id
    from {{ events }} as events
    where phase = 'before' or (phase = 'during' and meaning = 'impression')
    group by user_id
),

goals as (
    select
        events.user_id,
        events.item_id,
        min(events.time) as first_time,
        sum(events.units) as bought,
{% if price_column %}
        sum(events.units * coalesce(events.price, cast(catalog.{{ price_column | identifier }} as {{ double }}))) as paid
{% else %}
        sum(events.units * events.price) as paid
{% endif %}
    from {{ events }} as events
{% if price_column %}
    left join {{ catalog }} as catalog on cast(catalog.item_id as {{ text }}) = events.item_id
{% endif %}
    where events.phase = 'during' and events.meaning = 'goal'
    group by events.user_id, events.item_id
),

-- A refund counts against what was bought in the test before it, also if it comes after the test's end.
kept as (
    select
        goals.user_id,
{% if is_purchase %}
        goals.bought - coalesce(sum(refunds.units), 0) as units_kept,
        goals.paid - coalesce(sum(refunds.units * coalesce(refunds.price, goals.paid / goals.bought)), 0) as revenue
    from goals
    left join {{ events }} as refunds
        on refunds.user_id = goals.user_id
        and refunds.item_id = goals.item_id
        and refunds.meaning = 'refund'
        and refunds.phase <> 'before'
        and coalesce(refunds.time >= goals.first_time, true)
    group by goals.user_id, goals.item_id, goals.bought, goals.paid
{% else %}
        goals.bought as units_kept,
        cast(null as {{ double }}) as revenue
    from goals
{% endif %}
),

converted as (
    select user_id, sum(case when revenue < 0 then 0 else revenue end) as spent
    from kept
    where units_kept > 0
    group by user_id
),

-- An item that was shown is clicked if the user then shows any interest in it.
shown as (
    select
        user_id,
        item_id,
        min(case when meaning = 'impression' then coalesce(time, 0) end) as first_shown,
        max(case when meaning in ('goal', 'interest') then coalesce(time, 0) end) as last_interest
    from {{ events }} as events
    where phase = 'during'
    group by user_id, item_id
),

clicked as (
    select user_id, count(*) as impressions, count(case when last_interest >= first_shown then 1 end) as clicks
    from shown
    where first_shown is not null
    group by user_id
)

select
    {{ arm(experiment, 'members.user_id') }} as arm,
    case when converted.user_id is null then 0 else 1 end as is_converted,
    converted.spent,
    cast(coalesce(clicked.impressions, 0) as {{ double }}) as impressions,
    cast(coalesce(clicked.clicks, 0) as {{ double }}) as clicks
from members
left join converted on converted.user_id = members.user_id
left join clicked on clicked.user_id = members.user_id
