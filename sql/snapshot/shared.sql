-- One model's pairs of items, less those that so few people share that they would show someone's history.
-- One row per pair.
with common as (
    select distinct {{ renamed(ours, 'item_id') }}, {{ renamed(theirs, 'similar_id') }}
    from {{ pairs }} as pairs
    where model = {{ model }} and together >= {{ min_users }}
){% if events %},

-- Here `together` counts baskets, and one person may have filled them all. A guest is known only by a basket.
lines as (
    select distinct
        item_id,
        dense_rank() over (order by user_id, basket_id) as basket_key,
        dense_rank() over (order by user_id, case when user_id is null then basket_id end) as buyer_key
    from {{ events }} as events
    where basket_id is not null
),

-- Only an item's own pairs are looked up, since pairing all the lines of a large basket takes far longer.
backed as (
    select common.item_id, common.similar_id
    from lines as ours
    join common on common.item_id = ours.item_id
    where exists (
        select 1 from lines as theirs where theirs.basket_key = ours.basket_key and theirs.item_id = common.similar_id
    )
    group by common.item_id, common.similar_id
    having count(distinct ours.buyer_key) >= {{ min_users }}
){% endif %}


select item_id, similar_id from {{ 'backed' if events else 'common' }}
