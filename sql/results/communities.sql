-- The community that each user is in, where a model has found some. One row per user.
{% if 'fit_communities' in tables %}
select users.user_id, cast(communities.community as integer) as community
from {{ tables.fit_communities }} as communities
join {{ tables.users }} as users on users.user_key = communities.user_key
{% else %}
select user_id, 0 as community
from {{ tables.users }} as users
where false
{% endif %}
