-- How many edges each user has. One row per user who has any.
select from_key as peer_key, cast(count(*) as {{ double }}) as degree
from {{ edges }} as edges
group by from_key
