-- One user's neighbours. One row per rank.
select pairs.*
from {{ pairs }} as pairs
where {{ is_one_of('pairs.user_id', [user]) }} and pairs.rank <= {{ n }}
order by pairs.rank
