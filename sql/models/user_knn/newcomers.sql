-- The neighbours of users who have nothing to be compared by. One row per user and neighbour.
select neighbors.*
from {{ neighbors }} as neighbors
where not exists (select 1 from {{ own }} as own where own.user_key = neighbors.user_key)
