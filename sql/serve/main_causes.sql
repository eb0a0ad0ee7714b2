-- The largest cause of each score. One row per item.
select item_key, kind, because_key, label
from (
    select
        causes.*,
        row_number() over (partition by item_key order by contribution desc, kind, because_key, label) as place
    from {{ causes }} as causes
) as placed
where place = 1
