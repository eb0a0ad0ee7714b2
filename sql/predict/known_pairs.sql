-- The pairs that a model can be asked about. One row per pair.
select user_key, item_key
from {{ pairs }} as pairs
where user_key is not null and item_key is not null
