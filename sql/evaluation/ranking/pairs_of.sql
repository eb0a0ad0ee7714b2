-- The pairs of items whose shared users are needed. One row per pair.
select distinct item_key, own_key
from {{ compared }} as compared
