-- The others in each user's community. One row per user and member.
select own.user_key, others.peer_key as similar_key, {{ 1.0 }} as score
from {{ askers }} as askers
join {{ peers }} as own on own.user_key = askers.user_key
join {{ peers }} as others on others.community = own.community and others.user_key <> own.user_key
