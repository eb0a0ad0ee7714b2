{% from 'macros/events.sql' import is_type %}
{% from 'macros/recency.sql' import faded, halved %}
{% from 'macros/roles.sql' import is_negative, is_used %}
-- What each user did with each item of their history, by stage of the funnel. One row per user, item and stage.
with staged as (
    select
        users.user_key,
        items.item_key,
        case
            when events.is_target then {{ stages.target }}
{% for type in types %}
            when {{ is_type('events.event', [type]) }} then {{ stages[type] }}
{% endfor %}
            when events.role = 'intent' then {{ stages.intent }}
            else {{ stages.browsing }}
        end as stage_key,
        events.action,
        {{ seconds('events.timestamp') }} as time
    from {{ events }} as events
    join {{ users }} as users on users.user_id = events.user_id
    join {{ items }} as items on items.item_id = events.item_id
    where coalesce(events.quantity, 1) > 0 and not {{ is_negative('events.role') }}
        and {{ is_used('events.event', settings) }}
),

standing as (
    select staged.*, history.is_target as has_target
    from staged
    join {{ history }} as history on history.user_key = staged.user_key and history.item_key = staged.item_key
),

-- By the alphabet, the actions run from the strongest: bought, carted, liked, saved, showed interest in, viewed.
counted as (
    select user_key, item_key, stage_key, has_target, min(action) as action, count(*) as events, max(time) as time
    from standing
    group by user_key, item_key, stage_key, has_target
    union all
    -- One more stage holds all that the user has touched and not yet taken to the target.
    select user_key, item_key, {{ stages.touched }}, has_target, min(action), count(*), max(time)
    from standing
    where not has_target
    group by user_key, item_key, has_target
),

placed as (
    select
        counted.*,
{% if timed %}
        -- The present is the end of the build's events, or the user's own latest event since.
        greatest(coalesce(facts.latest, 0), max(coalesce(counted.time, 0)) over (partition by user_key)) as present,
        rank() over (partition by user_key, stage_key order by coalesce(counted.time, -1e18) desc) as place,
{% endif %}
        cast(count(*) over (partition by user_key, stage_key) as {{ double }}) as items
    from counted
    cross join {{ facts }} as facts
)

select
    user_key,
    item_key,
    cast(stage_key as integer) as stage_key,
    action,
    has_target,
    -- Once an item has reached the target, the steps on the way say nothing more about the item itself.
    not has_target or stage_key = {{ stages.target }} as is_open,
    1 / sqrt(items) as share,
{% if timed %}
    {{ halved('placed.time', 'present', 1) }} as last_day,
    {{ halved('placed.time', 'present', 7) }} as last_week,
    {{ halved('placed.time', 'present', 30) }} as last_month,
    {{ faded(0.7, 'place - 1') }} as latest,
{% endif %}
    ln(cast(events as {{ double }})) as repeated,
    ln(items) as breadth
from placed
