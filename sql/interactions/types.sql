{% from 'macros/events.sql' import is_type %}
{% from 'macros/roles.sql' import bare_name, usual_role, role_of, is_negative, is_used %}
{% set commands = settings.cancels | list + settings.deletes_user + settings.withdraws_item %}
-- What each event type means. One row per type. A type that is not known has no role.
with counted as (
    select event, {{ bare_name('event') }} as name, count(*) as events
    from {{ events }} as events
    where event is not null
{% if commands %}
        and not {{ is_type('event', commands) }}
{% endif %}
    group by event
),

recognised as (
    select
        counted.*,
        {{ usual_role('name') }} as usual_role
    from counted
),

typed as (
    select recognised.*, {{ role_of('event', settings, 'usual_role') }} as role
    from recognised
),

judged as (
    select
        typed.*,
        coalesce({{ is_used('event', settings, 'role') }}, false) as is_used,
        coalesce(not {{ is_negative('role') }} and role <> 'impression', true) as is_positive
    from typed
)

select
    event,
    events,
    role,
    is_used,
{% if settings.target and settings.target != ['all'] %}
    is_positive and {{ is_type('event', settings.target) }} as is_target,
{% elif settings.target or not decided_by %}
    is_positive as is_target,
{% else %}
    -- Purchases are the target where the log has any. Otherwise every positive event is.
    is_positive and (
        coalesce(role, '') = 'purchase'
        or (select count(*) from {{ 'judged' if decided_by is true else decided_by }} as known where role = 'purchase' and is_used) = 0
    ) as is_target,
{% endif %}
    -- What the user did, in the words of a reason. A removal has the action that it undoes.
    case
        when role = 'purchase' then 'bought'
        when role = 'browsing' then 'viewed'
        when name like '%cart%' or name like '%basket%' or name like '%bag' or name like '%checkout%'
            or name like '%payment%' or name in ('add', 'remove', 'productadded', 'productremoved', 'addshippinginfo') then 'carted'
        when name like '%wishlist%' or name like '%fav%' or name like '%bookmark%' or name like '%save%' then 'saved'
        when name like '%like%' or name in ('thumbsup', 'upvote') then 'liked'
        else 'showed interest in'
    end as action
from judged
