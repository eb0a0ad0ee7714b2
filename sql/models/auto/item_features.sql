{% from 'macros/blend.sql' import coarse %}
{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/recency.sql' import halved %}
-- How popular and how old each item is, how far above its usual level, and how often taken again. One row per item.
-- Each is a logarithm that is 0 for a typical item, so a choice carries over to more data.
with counted as (
    select
        items.item_key,
{% for name, days in trends | items %}
        coalesce(recent.{{ name | identifier }}, 0) as {{ name | identifier }},
{% endfor %}
{% if trends %}
        recent.days_known,
{% endif %}
{% if repurchase %}
        cast(coalesce(repeated.repeats, 0) as {{ double }}) as repeats,
{% endif %}
        cast(greatest(items.users, 1) as {{ double }}) as users
    from {{ items }} as items
{% if trends %}
    left join (
        select
{% for name, days in trends | items %}
            sum({{ on_grid(halved('interactions.time', 'facts.latest', days)) }}) as {{ name | identifier }},
{% endfor %}
            max(facts.latest - interactions.time) / 86400 as days_known,
            interactions.item_key
        from {{ interactions }} as interactions
        cross join {{ facts }} as facts
        group by interactions.item_key
    ) as recent on recent.item_key = items.item_key
{% endif %}
{% if repurchase %}
    left join (
        select item_key, sum(greatest(occasions - 1, 0)) as repeats
        from {{ interactions }} as interactions
        group by item_key
    ) as repeated on repeated.item_key = items.item_key
{% endif %}
),

typical as (
    select
{% for name in trends %}
{% set per_user %}sum({{ name | identifier }}) / sum(users){% endset %}
        {{ coarse(per_user) }} as {{ name | identifier }},
{% endfor %}
{% if repurchase %}
        {{ coarse('sum(repeats) / sum(users)') }} as repeats,
{% endif %}
        {{ coarse('exp(sum(users * ln(users)) / sum(users))') }} as users
    from counted
)

select
    counted.item_key,
{% for name in trends %}
    ln((counted.{{ name | identifier }} + 0.5) / (counted.users * typical.{{ name | identifier }} + 0.5)) as {{ name | identifier }},
{% endfor %}
{% if trends %}
    counted.trend as heat,
    case
        when counted.days_known >= 0 then ln((counted.days_known + {{ trends.short_trend }}) / {{ trends.long_trend }})
        else 0
    end as age,
{% endif %}
{% if repurchase %}
    -- Five typical users are added, so that one keen buyer of a rare item does not decide.
    ln((counted.repeats / typical.repeats + 5) / (counted.users + 5)) as repurchase,
{% endif %}
    ln(counted.users / typical.users) as popularity,
    pow(ln(counted.users / typical.users), 2) / 4 as extremity
from counted
cross join typical
