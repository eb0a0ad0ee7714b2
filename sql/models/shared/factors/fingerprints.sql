-- A number that is the same for equal histories. One row per user. DuckDB only.
select user_key, bit_xor(hash(cast(item_key as bigint) * 1000000007 + cast(hash(amount) >> 8 as bigint))) as fingerprint
from {{ entries }} as entries
group by user_key
