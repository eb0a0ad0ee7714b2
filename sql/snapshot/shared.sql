-- One model's pairs of items, less those that so few people share that they would show someone's history.
-- One row per pair.
with common as (
    select distinct {{ renamed(ours, 'item_id') }}, {{ renamed(theirs, 'similar_id') }}
    from {{ pairs }} as pairs
    where model = {{ model }} and together >= {{ min_users }}
){% if events %},

-- Here `together` counts baskets, and one person may have filled them all. A guest is known only by a basket.
buyers as (
    select
        user_id,
        item_id,
        basket_id,
        coalesce('user ' || cast(user_id as {{ text }}), 'basket ' || cast(basket_id as {{ text }})) as buyer
    from {{ events }} as events
    where basket_id is not null
),

backed as (
    select common.item_id, common.similar_id
    from buyers as ours
    join buyers as theirs on theirs.basket_id = ours.basket_id and coalesce(theirs.user_id = ours.user_id, true)
    join common on common.item_id = ours.item_id and common.similar_id = theirs.item_id
    group by common.item_id, common.similar_id
    having count(distinct ours.buyer) >= {{ min_users }}
){% endif %}


select item_id, similar_id from {{ 'backed' if events else 'common' }}
