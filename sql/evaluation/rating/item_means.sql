-- The guess to beat: the item's mean rating, or for a new item the mean of all. One row per user and item.
with means as (
    select item_key, avg(rating) as rating
    from {{ interactions }} as interactions
    group by item_key
),

overall as (
    select avg(rating) as rating from {{ interactions }} as interactions
)

select
    truth.user_id,
    truth.item_id,
    coalesce(means.rating, overall.rating) as prediction,
    case when means.rating is null then 'overall' else {{ name }} end as source
from {{ truth }} as truth
cross join overall
left join means on means.item_key = truth.item_key
