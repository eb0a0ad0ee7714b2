{% from 'macros/exact.sql' import on_grid %}
-- How popular each item is: its number of users, or the sum of their weights. One row per item.
select item_key, count(*) as users, {% if weighted %}sum({{ on_grid('weight') }}){% else %}count(*){% endif %} as popularity
from {{ interactions }} as interactions
group by item_key
