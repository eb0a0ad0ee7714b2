-- Items that have events and are not in the catalogue. One row per item, the most used first.
with missing as (
    select item_id, count(*) as events
    from {{ events }} as events
    where not exists (select 1 from {{ catalog }} as catalog where catalog.item_id = events.item_id)
    group by item_id
)

select item_id, count(*) over () as missing
from missing
order by events desc, {{ by_bytes('item_id') }}
limit {{ limit }}
