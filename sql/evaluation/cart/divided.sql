-- Put some of each basket's items in a cart, by a hash, and leave at least one to be found.
-- One row per basket and item, for the baskets with two items or more.
with shuffled as (
    select
        test_pairs.*,
        items.item_id,
        baskets.user_id,
        row_number() over (
            partition by test_pairs.user_key
            order by {{ text_hash("baskets.user_id || ':' || items.item_id") }}, {{ by_bytes('items.item_id') }}
        ) as place,
        count(*) over (partition by test_pairs.user_key) as basket_size
    from {{ test.pairs }} as test_pairs
    join {{ test.users }} as baskets on baskets.user_key = test_pairs.user_key
    join {{ test.items }} as items on items.item_key = test_pairs.item_key
    where test_pairs.liked and test_pairs.is_target
)

select
    shuffled.*,
    place <= {{ cart_size }} and place < basket_size as in_cart
from shuffled
where basket_size > 1
