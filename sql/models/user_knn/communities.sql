-- Number the communities from the largest. One row per user.
with numbered as (
    select label, cast(row_number() over (order by count(*) desc, min(peer_key)) as integer) as community
    from {{ labels }} as labels
    group by label
)

select peers.user_key, peers.peer_key, numbered.community
from {{ peers }} as peers
join {{ labels }} as labels on labels.peer_key = peers.peer_key
join numbered on numbered.label = labels.label
