-- What each user has to offer to their friends, and to users like them. One row per user and item.
with degrees as (
    select user_key, cast(count(*) as {{ double }}) as degree
    from {{ pairs }} as pairs
    where liked
    group by user_key
)

select
    pairs.user_key,
    pairs.item_key,
    -- Sharing a rare item with a choosy user says the most.
    exp(-0.5 * item_features.popularity) / sqrt(degrees.degree) as likeness,
    exp(-0.45 * item_features.popularity) as weight
from {{ pairs }} as pairs
join degrees on degrees.user_key = pairs.user_key
join {{ item_features }} as item_features on item_features.item_key = pairs.item_key
where pairs.liked
