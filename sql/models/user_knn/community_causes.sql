-- A community's list of popular items has one cause for each score. One row per user and item.
select
    user_key,
    item_key,
    cast('community' as {{ text }}) as kind,
    cast(null as integer) as because_key,
    'community ' || cast(because_key as {{ text }}) as label,
    contribution
from {{ terms }} as terms
