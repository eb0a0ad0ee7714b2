{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/recency.sql' import halved %}
-- The interactions, where an item's newest weigh up to five times as much as its oldest. One row per user and item.
with aged as (
    select
        interactions.user_key,
        interactions.item_key,
        interactions.weight,
        1 + 4 * {{ on_grid(halved('interactions.time', 'facts.latest', days)) }} as freshness
    from {{ interactions }} as interactions
    cross join {{ facts }} as facts
),

-- Each item keeps its total weight, or this week's hit would seem related to everything.
usual as (
    select item_key, sum(freshness) / count(*) as freshness
    from aged
    group by item_key
)

select aged.user_key, aged.item_key, aged.weight * aged.freshness / usual.freshness as weight
from aged
join usual on usual.item_key = aged.item_key
