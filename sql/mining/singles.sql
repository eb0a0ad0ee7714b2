{% from 'mining/macros.sql' import id_order %}
-- The frequent items: the first level of the search. One row per item.
with counted as (
    select item_key, count(*) as count
    from {{ interactions }} as interactions
    group by item_key
    having count(*) >= (select min_count from {{ threshold }} as threshold)
)

select
    counted.item_key as set_key,
    0 as parent_key,
    counted.item_key,
    counted.count,
    population.total as parent_count,
    -- An item that is in every transaction is a twin of the empty set.
    case when counted.count = population.total then 0 end as twin_key,
    -- An item's place among the ids stands for it in every longer set.
    cast(row_number() over (order by {{ id_order('items.item_id') }}) as integer) as place_1
from counted
join {{ items }} as items on items.item_key = counted.item_key
cross join {{ population }} as population
