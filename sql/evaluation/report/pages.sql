{% set id %}cast(items.item_id as {{ text }}){% endset %}
-- A few of the most used items, whose product pages are shown, under a model's keys. One row per item.
-- The page stands in the place of a user.
select
    own_items.item_key as user_key,
    {{ id }} as user_id,
    own_items.item_key
from {{ items }} as items
join {{ catalog }} as catalog on catalog.item_key = items.item_key
join {{ own_items }} as own_items on own_items.item_id = items.item_id
where catalog.in_head
order by {{ text_hash(id) }}, items.item_key
limit {{ pages }}
