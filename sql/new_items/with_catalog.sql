-- A model's items as the catalogue now stands: each new item gets the next key. One row per item.
select
    items.item_key,
    items.item_id,
    items.users,
    items.popularity,
    catalog.item_id is not null as in_catalog
from {{ items }} as items
left join (select distinct item_id from {{ catalog }} as catalog) as catalog on catalog.item_id = items.item_id
union all
select
    cast(known.last_key + row_number() over (order by {{ by_bytes('catalog.item_id') }}) as integer),
    catalog.item_id,
    0,
    {{ 0.0 }},
    true
from (select distinct item_id from {{ catalog }} as catalog where item_id is not null) as catalog
cross join (select max(item_key) as last_key from {{ items }} as items) as known
where not exists (select 1 from {{ items }} as items where items.item_id = catalog.item_id)
