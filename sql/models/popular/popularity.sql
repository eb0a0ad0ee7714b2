{% from 'macros/exact.sql' import on_grid %}
-- How popular each item is: its number of users, or the sum of their weights. One row per item.
select item_key, count(*) as users, {% if weighted %}sum({{ on_grid('weight') }}){% else %}count(*){% endif %} as popularity
{% if guests %}
-- A guest's visit counts as a user does.
from (
    select item_key, weight from {{ interactions }} as interactions
    union all
    select item_key, weight from {{ guests }} as guests
) as interactions
{% else %}
from {{ interactions }} as interactions
{% endif %}
group by item_key
