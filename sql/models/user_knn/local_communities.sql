-- Grow each user's community in the order of the walk, and stop where the smallest share of its edges
-- leaves it (the least conductance). One row per user and member.
with members as (
    select seed_key, member_key, rank from {{ walked }} as walked
    union all
    select peer_key, peer_key, 0 from {{ degrees }} as degrees
),

-- An edge comes inside with the later of its two ends.
closed as (
    select members.seed_key, members.rank, count(*) as edges
    from members
    join {{ edges }} as edges on edges.from_key = members.member_key
    join members as earlier on earlier.seed_key = members.seed_key and earlier.member_key = edges.to_key
    where earlier.rank < members.rank
    group by members.seed_key, members.rank
),

grown as (
    select
        members.seed_key,
        members.rank,
        sum(degrees.degree) over (partition by members.seed_key order by members.rank) as volume,
        sum(coalesce(closed.edges, 0)) over (partition by members.seed_key order by members.rank) as inside
    from members
    join {{ degrees }} as degrees on degrees.peer_key = members.member_key
    left join closed on closed.seed_key = members.seed_key and closed.rank = members.rank
),

placed as (
    select
        seed_key,
        rank,
        row_number() over (
            partition by seed_key
            order by coalesce((volume - 2 * inside) / nullif(least(volume, graph.total - volume), 0), 1), rank desc
        ) as place
    from grown
    cross join (select sum(degree) as total from {{ degrees }} as degrees) as graph
    where rank > 0
)

select peers.user_key, members.member_key as similar_key, {{ 1.0 }} as score
from members
join placed on placed.seed_key = members.seed_key and placed.place = 1
join {{ peers }} as peers on peers.peer_key = members.seed_key
where members.rank between 1 and placed.rank
