{% from 'macros/blend.sql' import closeness %}
-- What each of a user's similar users, or friends, weighs. One row per pair.
select user_key, similar_key, {{ closeness(route, likeness_power) }} as weight
from {{ people }} as people
