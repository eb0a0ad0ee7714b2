-- The lists as users would get them. One row per user and rank.
select user_key, item_key, rank, false as is_fill
from {{ lists.ranked }} as ranked
{% if lists.fills %}
union all
select user_key, item_key, rank, true
from {{ lists.fills }} as fills
{% endif %}
