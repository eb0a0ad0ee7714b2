-- How much of a cosine comes from each item of the history. One row per user, item and history item.
with products as (
    select
        pairs.user_key,
        pairs.item_key,
        history.item_key as because_key,
        sum(history.weight * own.weight * listed.weight) as product
    from {{ pairs }} as pairs
    join {{ directions }} as listed on listed.item_key = pairs.item_key
    join {{ history }} as history on history.user_key = pairs.user_key
    join {{ directions }} as own on own.item_key = history.item_key and own.factor = listed.factor
    group by pairs.user_key, pairs.item_key, history.item_key
),

lengths as (
    select distinct user_key, length
    from {{ profiles }} as profiles
)

select
    products.user_key,
    products.item_key,
    cast('item' as {{ text }}) as kind,
    products.because_key,
    cast(null as {{ text }}) as label,
    products.product / lengths.length as contribution
from products
join lengths on lengths.user_key = products.user_key
