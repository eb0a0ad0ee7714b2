{% set time = seconds('events.timestamp') %}
-- Users' events, with where each stands in the test and what it means for the goal. One row per event.
select
    cast(events.user_id as {{ text }}) as user_id,
    cast(events.item_id as {{ text }}) as item_id,
    {{ time }} as time,
{% if start.time is none %}
    case
        when events.load_id <= {{ start.load_id }} then 'before'
{% if end %}
        when events.load_id > {{ end.load_id }} then 'after'
{% endif %}
        else 'during'
    end as phase,
{% else %}
    case
        when {{ time }} <= {{ start.time }} then 'before'
{% if end and end.time is not none %}
        when {{ time }} > {{ end.time }} then 'after'
{% endif %}
        when events.timestamp is not null then 'during'
    end as phase,
{% endif %}
    case
        when types.role = 'refund' or (coalesce(types.is_target, true) and events.quantity < 0) then 'refund'
        when types.role = 'impression' then 'impression'
        when types.role in ('negative', 'removal') or events.quantity <= 0 then 'other'
        when coalesce(types.is_target and types.is_used, true) then 'goal'
        else 'interest'
    end as meaning,
    abs(coalesce(events.quantity, 1)) as units,
    abs(events.price) as price
from {{ events }} as events
left join {{ types }} as types on types.event = events.event
where events.user_id is not null
{% if impressions %}
{% set time = seconds('shown.timestamp') %}
union all
-- What `sqlrec serve` showed during the test.
select cast(user_id as {{ text }}), cast(item_id as {{ text }}), {{ time }}, 'during', 'impression', 1, null
from {{ impressions }} as shown
where user_id is not null
    and arm in ({{ commas(arms) }})
{% if start.time is not none %}
    and {{ time }} > {{ start.time }}
{% endif %}
{% if end and end.time is not none %}
    and {{ time }} <= {{ end.time }}
{% endif %}
{% if excluded_users %}
    and not {{ is_excluded('user_id', excluded_users) }}
{% endif %}
{% endif %}
