-- Whom each user reaches in {{ hops }} hop(s), and the weight of the link. One row per user and friend.
with direct as (
    select askers.user_key, links.followed_id, links.weight
    from {{ askers }} as askers
    join {{ links }} as links on links.user_id = askers.user_id
){% if hops == 2 %},

-- A direct link has its own weight. Otherwise the strongest path counts.
reached as (
    select user_key, followed_id, coalesce(max(direct_weight), max(path_weight)) as weight
    from (
        select user_key, followed_id, weight as direct_weight, weight as path_weight from direct
        union all
        select direct.user_key, links.followed_id, null, direct.weight * links.weight
        from direct
        join {{ links }} as links on links.user_id = direct.followed_id
    ) as paths
    group by user_key, followed_id
){% endif %}


select
    reached.user_key,
    peers.peer_key as similar_key,
    cast({{ 'reached.weight' if weighted else 1 }} as {{ double }}) as score
from {{ 'reached' if hops == 2 else 'direct as reached' }}
join {{ users }} as users on users.user_id = reached.followed_id
join {{ peers }} as peers on peers.user_key = users.user_key
where peers.user_key <> reached.user_key
