{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/recency.sql' import faded, halved, latest_first %}
-- Each history seen in several ways, each of length 1. One row per user and item.
with weighed as (
    select
        user_key,
        item_key,
{% if 'latest' in views %}
        -- The last few steps.
{% set steps_back %}dense_rank() {{ latest_first('history.time') }} - 1{% endset %}
        weight * {{ faded(latest_decay, steps_back) }} as as_latest,
{% endif %}
{% if 'recent' in views %}
        -- The last few dozen items. Those with one time share the middle of their places.
{% set places_back %}(rank() {{ latest_first('history.time') }} + count(*) {{ latest_first('history.time') }}) / 2.0 - 1{% endset %}
        weight * {{ faded(recent_decay, places_back) }} as as_recent,
{% endif %}
{% if 'frequent' in views and habit_days %}
        -- What the user comes back to, and has not given up.
        weight * occasions * {{ halved('coalesce(history.time, -1e18)', 'max(coalesce(history.time, -1e18)) over (partition by user_key)', habit_days) }} as as_frequent,
{% elif 'frequent' in views %}
        weight * occasions as as_frequent,
{% endif %}
{% if earlier_share %}
        -- What is newer than the build, and from the user's last hour, is a visit that is going on.
        case
            when history.time > facts.latest and history.time > max(history.time) over (partition by user_key) - 3600 then 1
            else 0
        end as in_visit,
{% endif %}
        weight as as_all
    from {{ history }} as history
{% if earlier_share %}
    cross join {{ facts }} as facts
{% endif %}
),

lengths as (
    select
{% for view in views %}
{% set square %}pow(as_{{ view }}, 2){% endset %}
        sqrt(greatest(sum({{ on_grid(square) }}), 1e-9)) as as_{{ view }},
{% endfor %}
{% if earlier_share %}
        -- A visit has a length of its own, or a long history would drown it.
        in_visit,
        case when in_visit < max(in_visit) over (partition by user_key) then {{ earlier_share }} else 1 end as share,
        in_visit - min(in_visit) over (partition by user_key) as joins_history,
{% endif %}
        -- 0 for ten items. The 3 keeps a very short history from being an extreme.
        ln((count(*) + 3) / {{ 13.0 }}) as length,
        user_key
    from weighed
    group by user_key{{ ', in_visit' if earlier_share else '' }}
)

select
    weighed.user_key,
{% for view in views %}
    weighed.as_{{ view }} / lengths.as_{{ view }}{{ ' * lengths.share' if earlier_share else '' }} as as_{{ view }},
{% endfor %}
{% if earlier_share %}
    lengths.joins_history,
    lengths.share,
{% endif %}
    lengths.length,
    weighed.item_key
from weighed
join lengths on lengths.user_key = weighed.user_key{{ ' and lengths.in_visit = weighed.in_visit' if earlier_share else '' }}
