{% from 'macros/events.sql' import is_type %}
{% set commands = settings.cancels | list + settings.deletes_user + settings.withdraws_item %}
{% macro comes_later() -%}
    coalesce(later.timestamp >= events.timestamp, true)
{%- endmacro %}
{% set where = where_and() %}
-- The events that still stand: not an excluded user's, not cancelled, not from a deleted profile.
select events.*
from {{ events }} as events
{% if excluded_users %}
{{ where() }} (events.user_id is null or not {{ is_excluded('events.user_id', excluded_users) }})
{% endif %}
{% if commands %}
{{ where() }} not {{ is_type('events.event', commands) }}
{% endif %}
{% for canceller, cancelled in settings.cancels | items %}
    -- With equal or no times, the cancellation stands.
{{ where() }} not exists (
        select 1
        from {{ events }} as later
        where later.user_id = events.user_id
            and later.item_id = events.item_id
            and {{ is_type('later.event', [canceller]) }}
            and {{ is_type('events.event', [cancelled]) }}
            and {{ comes_later() }}
    )
{% endfor %}
{% if settings.deletes_user %}
{{ where() }} not exists (
        select 1
        from {{ events }} as later
        where later.user_id = events.user_id
            and {{ is_type('later.event', settings.deletes_user) }}
            and {{ comes_later() }}
    )
{% endif %}
