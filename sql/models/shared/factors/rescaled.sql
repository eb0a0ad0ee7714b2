-- Scores at their true size. One row per user and rank.
select
    best.user_key,
    best.item_key,
    best.rank,
    best.score * scales.scale as score
from {{ best }} as best
join {{ scales }} as scales on scales.user_key = best.user_key
-- Anything smaller may be a zero that was rounded up.
where best.score > 1e-5
