-- The ratings to predict, with what training knew of the user. One row per user and item.
with histories as (
    select user_key, count(*) as history
    from {{ seen }} as seen
    where rating is not null
    group by user_key
)

select
    users.user_id,
    items.item_id,
    pairs.item_key,
    pairs.rating,
    coalesce(histories.history, 0) as history
from {{ test.pairs }} as pairs
join {{ test.users }} as users on users.user_key = pairs.user_key
join {{ test.items }} as items on items.item_key = pairs.item_key
left join histories on histories.user_key = pairs.user_key
where pairs.rating is not null
