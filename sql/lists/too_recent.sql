-- What users had too recently to be offered again. One row per user and item.
select seen.user_key, seen.item_key
from {{ seen }} as seen
cross join {{ facts }} as facts
where coalesce(facts.latest - seen.time < {{ days }} * 86400, true)
