{% from 'macros/recency.sql' import halved %}
-- The interactions, with the newest weighing five times the oldest, and a usual one about 1. One row per user and item.
select
    interactions.user_key,
    interactions.item_key,
    interactions.weight * (0.5 + 2 * {{ halved('interactions.time', 'facts.latest', days) }}) as weight
from {{ interactions }} as interactions
cross join {{ facts }} as facts
