-- The entries of the utility matrix when gaps are zero. A dislike is a gap. One row per user and item.
select user_key, item_key, cast(weight as {{ double }}) as amount
from {{ pairs }} as pairs
where liked and weight > 0
