{% from 'macros/exact.sql' import on_grid %}
-- How much each community likes each item. One row per community and item.
select peers.community, likes.item_key, sum({{ on_grid('likes.weight') }}) as weight
from {{ likes }} as likes
join {{ peers }} as peers on peers.user_key = likes.user_key
group by peers.community, likes.item_key
