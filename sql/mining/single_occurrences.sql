-- Where the frequent items occur. One row per transaction and item.
select
    interactions.user_key as part,
    singles.set_key,
    singles.parent_key,
    singles.item_key,
    singles.twin_key is not null as has_twin
from {{ interactions }} as interactions
join {{ singles }} as singles on singles.item_key = interactions.item_key
