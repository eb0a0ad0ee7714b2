-- Count again how many events each load of posted ones has in `events`.
update {{ loads }} as loads
set loaded = owned.events, already_there = already_there + loaded - owned.events
from (
    select load_id, count(events.item_id) as events
    from {{ loads }} as loads
    left join {{ events }} as events using (load_id)
    where load_id in ({{ commas(posted_loads) }})
    group by load_id
) as owned
where owned.load_id = loads.load_id
