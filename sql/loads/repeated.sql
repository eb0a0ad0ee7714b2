-- One row per earlier load that a source with no times or baskets repeats.
-- One row that looks alike may be a new event. A source that has all of a load, or much of it, is that export again.
with offered as (
    select hash({{ commas(identity) }}) as row_hash, count(*) as copies from {{ rows }} group by all
),

held as (
    select load_id, hash({{ commas(identity) }}) as row_hash, count(*) as copies
    from {{ events }}
    where timestamp is null
    group by all
),

compared as (
    select load_id, sum(held.copies) as size, sum(least(held.copies, coalesce(offered.copies, 0))) as shared
    from held
    left join offered using (row_hash)
    group by load_id
),

-- These loads have a pair that a later load says something else about, as a refund does, and the source lacks that.
overtaken as (
    select earlier.load_id
    from {{ events }} as earlier
    join {{ events }} as later using (user_id, item_id)
    where earlier.load_id in (select load_id from compared where shared = size and size < 10)
        and later.load_id in (select load_id from compared where shared < size)
        and later.load_id > earlier.load_id
)

select load_id
from compared
left join {{ loads }} as loads using (load_id)
where (shared = size and loads.loaded + loads.already_there = {{ read }})
    or (shared = size and loads.loaded + loads.already_there < {{ read }} and load_id not in (from overtaken))
    or (shared >= 10 and (2 * shared > size or shared = (select sum(copies) from offered)))
    -- Older formats did not say which file an event came from.
    or loads.loaded_at is null
