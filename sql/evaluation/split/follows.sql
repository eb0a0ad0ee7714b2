-- The links that were made before the cut, or at no known time. One row per link.
select user_id, followed_id, weight
from {{ links }} as links
where active and coalesce({{ seconds('links.timestamp') }} < {{ cut }}, true)
