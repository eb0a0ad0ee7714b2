-- The largest cause of each score. One row per user and item.
select user_key, item_key, kind, because_key, label
from (
    select
        causes.*,
        row_number() over (
            partition by user_key, item_key order by contribution desc, kind, because_key, label
        ) as place
    from {{ causes }} as causes
) as placed
where place = 1
