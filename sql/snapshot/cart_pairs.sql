-- The same with ids, in the columns that the privacy threshold reads. One row per pair.
select cast({{ model }} as {{ text }}) as model, ours.item_id, theirs.item_id as similar_id, pairs.score, pairs.together
from {{ pairs }} as pairs
join {{ items }} as ours on ours.item_key = pairs.item_key
join {{ items }} as theirs on theirs.item_key = pairs.similar_key
