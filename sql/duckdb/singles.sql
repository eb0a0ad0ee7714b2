-- The same rows in single precision, which takes half the memory to sort and to fetch.
select
    user_key,
    item_key,
    cast(columns(* exclude (user_key, item_key)) as float)
from {{ pairs }} as pairs
