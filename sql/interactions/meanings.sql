{% from 'macros/events.sql' import type_weight %}
{% from 'macros/roles.sql' import is_negative %}
{% set undoes = types and has_negatives %}
-- The events with what they mean. One row per event, less the impressions.
with typed as (
    select
        events.user_id,
        events.item_id,
        events.timestamp,
        events.event,
        {{ 'nullif(events.rating, unrated.code) as rating' if unrated else 'events.rating' }},
{% if types %}
        -- An event with no type says that the user has the item.
        case when events.event is null then 'purchase' else coalesce(types.role, 'unknown') end as role,
        coalesce(types.is_target, true) as is_target,
        coalesce(types.action, 'bought') as action,
{% endif %}
        events.basket_id,
        events.price,
        events.load_id,
        events.quantity
    from {{ events }} as events
{% if unrated %}
    cross join {{ unrated }} as unrated
{% endif %}
{% if types %}
    left join {{ types }} as types on types.event = events.event
    where coalesce(types.role, '') <> 'impression'
{% endif %}
){% if undoes %},

-- A negative weight is netted with the other weights, so it undoes nothing here.
marked as (
    select
        typed.*,
        {{ seconds('typed.timestamp') }} as time,
        {{ is_negative('role') }} and {{ type_weight('event', settings.event_weights) }} > 0 as undoes
    from typed
),

-- When each pair last had each kind of negative event. One with no time comes after everything.
negatives as (
    select
        user_id,
        item_id,
        max(case when role = 'negative' then coalesce(time, 1e18) end) as disliked_at,
        max(case when role = 'refund' then coalesce(time, 1e18) end) as refunded_at,
        max(case when role = 'removal' and action = 'carted' then coalesce(time, 1e18) end) as uncarted_at,
        max(case when role = 'removal' and action <> 'carted' then coalesce(time, 1e18) end) as unsaved_at,
        sum(case when role = 'refund' then abs(coalesce(quantity, 1)) else 0 end) as refunded
    from marked
    where undoes
    group by user_id, item_id
),

-- A refund of part of what was bought only lowers the quantity.
verdicts as (
    select
        marked.*,
        negatives.uncarted_at,
        negatives.unsaved_at,
        negatives.disliked_at,
        case
            when negatives.refunded + 1e-9 >= coalesce(bought.quantity, 0) then negatives.refunded_at
        end as refunded_at
    from marked
    left join negatives on negatives.user_id = marked.user_id and negatives.item_id = marked.item_id
    left join (
        select user_id, item_id, sum(coalesce(quantity, 1)) as quantity
        from marked
        where role = 'purchase' or (role = 'unknown' and is_target)
        group by user_id, item_id
    ) as bought on bought.user_id = negatives.user_id and bought.item_id = negatives.item_id
)

select
    user_id,
    item_id,
    verdicts.timestamp,
    event,
    rating,
    role,
    is_target,
    action,
    basket_id,
    price,
    load_id,
    -- A negative event, and what it undoes, count for nothing. With equal or no times, the negative one stands.
    case
        when undoes and role = 'refund' and refunded_at is null then -abs(coalesce(quantity, 1))
        when undoes then 0
        -- Looking at it again takes back neither a dislike nor a refund.
        when role = 'browsing' and coalesce(disliked_at, refunded_at) is not null then 0
        when coalesce(time, 0) <= disliked_at or coalesce(time, 0) <= refunded_at then 0
        when role = 'intent' and action = 'carted' and coalesce(time, 0) <= uncarted_at then 0
        when role = 'intent' and action <> 'carted' and coalesce(time, 0) <= unsaved_at then 0
        when role in ('browsing', 'unknown') and not is_target
            and (coalesce(time, 0) <= uncarted_at or coalesce(time, 0) <= unsaved_at) then 0
        else quantity
    end as quantity
from verdicts
{% else %}


select * from typed
{% endif %}
