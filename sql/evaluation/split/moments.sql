{% set time = seconds('events.timestamp') %}
-- The events, each with the time that a split goes by. One row per event.
select
    events.*,
{% if has_baskets %}
    -- A basket happens when it ends, so no cut runs through one.
    case
        when basket_id is null then {{ time }}
        else max({{ time }}) over (partition by user_id, basket_id)
    end as moment
{% else %}
    {{ time }} as moment
{% endif %}
from {{ events }} as events
