-- The neighbours, with how many users, baskets or items each pair shares. One row per node and rank.
select
    neighbors.{{ key }},
    neighbors.similar_key,
    neighbors.rank,
    cast(coalesce(shared.score, 0) as integer) as together,
    neighbors.score
from {{ neighbors }} as neighbors
left join {{ shared }} as shared
    on shared.{{ key }} = neighbors.{{ key }} and shared.similar_key = neighbors.similar_key
