-- The items with the most recent users, as a share of the first. One row per item.
select item_key, heat / top as weight
from (
    select
        item_key,
        heat,
        max(heat) over () as top,
        row_number() over (order by heat desc, item_key) as place
    from {{ item_features }} as item_features
    where heat > 0
) as placed
where place <= {{ length }}
