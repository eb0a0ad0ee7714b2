{% from 'macros/exact.sql' import rounded %}
{% from 'macros/recency.sql' import halved %}
-- The interactions, weighed by their age alone. One row per user and item.
select
    user_key,
    item_key,
    {{ rounded(halved('coalesce(interactions.time, facts.latest, 0)', 'coalesce(facts.latest, 0)', days)) }} as weight
from {{ interactions }} as interactions
cross join {{ facts }} as facts
