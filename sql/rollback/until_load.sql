-- The events without those of later loads. One row per event.
select * from {{ events }} as events where coalesce(load_id, 0) <= {{ last_load }}
