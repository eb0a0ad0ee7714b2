-- The events, without those of some loads. One row per event.
select * from {{ events }} as events where coalesce(load_id, 0) not in ({{ commas(load_ids) }})
