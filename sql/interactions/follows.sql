{% from 'macros/events.sql' import is_type %}
{% set where = where_and() %}
-- The links that still stand: none from or to an excluded user or a deleted profile.
select follows.*
from {{ follows }} as follows
{% for side in ['follows.user_id', 'follows.followed_id'] %}
{% if excluded_users %}
{{ where() }} not {{ is_excluded(side, excluded_users) }}
{% endif %}
{% if settings.deletes_user %}
{{ where() }} not exists (
        select 1
        from {{ events }} as events
        where events.user_id = {{ side }} and {{ is_type('events.event', settings.deletes_user) }}
    )
{% endif %}
{% endfor %}
