-- Neighbours by similarity, and equal ones for users who have nothing yet. One row per user and neighbour.
select user_key, similar_key, rank, score{{ ', together' if counted else '' }}
from {{ measured }} as measured
union all
select user_key, similar_key, rank, score{{ ', 0' if counted else '' }}
from {{ unmeasured }} as unmeasured
