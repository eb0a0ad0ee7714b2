-- The scores of the user's own model that can be listed. One row per user and item.
select
    users.user_key,
    items.item_key,
    sum(cast(scores.score as {{ double }})) as score
from {{ scores }} as scores
join {{ users }} as users on users.user_key = scores.user_key
join {{ items }} as items on items.item_key = scores.item_key
group by users.user_key, items.item_key
having sum(scores.score) > 0
