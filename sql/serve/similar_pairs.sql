{% from 'macros/similarity.sql' import statistics %}
-- Lists of items for items, with their ids and the counts behind them. One row per item and rank.
select
    cast({{ model }} as {{ text }}) as model,
    items.item_id,
    lists.rank,
    similar_item.item_id as similar_id,
    lists.score,
    lists.source,
    {{ statistics('lists.together', 'nullif(ours.users, 0)', 'nullif(theirs.users, 0)', 'population.total') }}
from {{ lists }} as lists
join {{ items }} as items on items.item_key = lists.item_key
join {{ items }} as similar_item on similar_item.item_key = lists.similar_key
left join {{ counted.items }} as ours on ours.item_key = lists.item_key
left join {{ counted.items }} as theirs on theirs.item_key = lists.similar_key
cross join {{ counted.population }} as population
