-- The scores of given pairs. One row per pair whose user and item both have factors.
select
    pairs.user_key,
    pairs.item_key,
    sum(users.weight * items.weight) as score
from (select distinct user_key, item_key from {{ pairs }} as pairs) as pairs
join {{ items }} as items on items.item_key = pairs.item_key
join {{ users }} as users on users.user_key = pairs.user_key and users.factor = items.factor
group by pairs.user_key, pairs.item_key
