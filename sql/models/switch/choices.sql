-- Which member serves each user, from 1. One row per user.
-- The present is the latest event of the build. A cart, and a user with no events, are at 0 days.
with measured as (
    select
        users.user_key,
{% if by == 'history' %}
        count(seen.item_key) as measure
    from {{ batch.users }} as users
    left join {{ batch.seen }} as seen on seen.user_key = users.user_key
    group by users.user_key
{% elif by == 'date' %}
        facts.latest as measure
    from {{ batch.users }} as users
    cross join {{ batch.encoding.facts }} as facts
{% elif events %}
        coalesce(max(facts.latest) - {{ 'min' if by == 'days-since-first' else 'max' }}({{ seconds('events.timestamp') }}), 0) / 86400 as measure
    from {{ batch.users }} as users
    cross join {{ batch.encoding.facts }} as facts
    left join {{ events }} as events on events.user_id = users.user_id
    group by users.user_key
{% else %}
        0 as measure
    from {{ batch.users }} as users
{% endif %}
)

select
    user_key,
    1{% for threshold in thresholds %} + case when measure >= {{ threshold }} then 1 else 0 end{% endfor %} as member
from measured
