-- What each item points to when it is alone in a cart. One row per item and rank.
select lines.item_key, ranked.item_key as similar_key, ranked.rank, ranked.score
from {{ ranked }} as ranked
join {{ lines }} as lines on lines.user_key = ranked.user_key
where ranked.score > 0
