{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/recency.sql' import weight_at_age %}
{% set faded %}weight * {{ weight_at_age('age', 'half_life') }}{% endset %}
-- The demand for the items that could lead a list, on each of the last {{ days }} days with events.
-- One row per item, day and half-life. Day 0 is the latest, and all the older days are one.
with half_lives as (
    select cast(null as {{ double }}) as half_life
{% for half_life in half_lives %}
    union all select {{ half_life }}
{% endfor %}
),

dated as (
    select item_key, weight, age, cast(floor(age) as integer) as days_ago
    from {{ demand }} as demand
    where age >= 0
),

last_days as (
    select days_ago
    from dated
    group by days_ago
    order by days_ago
    limit {{ days }}
),

older as (
    select max(days_ago) + 1 as days_ago from last_days
),

recent_leaders as (
    select item_key
    from dated
    join last_days using (days_ago)
    group by item_key
    order by count(*) desc, item_key
    limit {{ contenders }}
),

-- Items are numbered from the most used, so the low keys are the leaders of all time.
contenders as (
    select
        dated.item_key,
        dated.weight,
        least(dated.days_ago, older.days_ago) as days_ago,
        dated.age - least(dated.days_ago, older.days_ago) as age,
        dated.days_ago < older.days_ago as is_judged
    from dated
    cross join older
    left join recent_leaders on recent_leaders.item_key = dated.item_key
    where dated.item_key <= {{ contenders }} or recent_leaders.item_key is not null
)

select
    item_key,
    days_ago,
    is_judged,
    half_life,
    count(*) as users,
    -- As it stood at the end of that day.
    sum({{ on_grid(faded) }}) as popularity
from contenders
cross join half_lives
group by item_key, days_ago, is_judged, half_life
