-- How far each known rating is above its prediction. One row per user and rated item.
select ratings.user_key, ratings.item_key, ratings.amount - scores.score as amount
from {{ ratings }} as ratings
join {{ scores }} as scores on scores.user_key = ratings.user_key and scores.item_key = ratings.item_key
