-- The places in another tool's lists that give no order. One row.
with places as (
    select place, count(*) as items
    from {{ lists }} as given
    group by user_id, place
)

select
    sum(case when place is null then items else 0 end) as unplaced,
    sum(case when items > 1 then 1 else 0 end) as shared_places
from places
