-- One model's list with its ids. It has no reasons, since a caller need not be allowed to see a history.
-- One row per rank.
select
    cast({{ model }} as {{ text }}) as model,
    lists.rank,
    items.item_id,
    {%+ if titles %}titles.title{% else %}cast(null as {{ text }}) as title{% endif %},
    cast(lists.score as {{ double }}) as score,
    lists.source
from {{ lists }} as lists
join {{ items }} as items on items.item_key = lists.item_key
{% if titles %}
left join {{ titles }} as titles on titles.item_id = items.item_id
{% endif %}
