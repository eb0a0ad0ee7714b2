-- The rows of the model that is served: each user's arm, or else the default.
select *
from {{ table }}
where model = {% if by_arm %}coalesce(arm, {{ default }}){% else %}{{ default }}{% endif %}
