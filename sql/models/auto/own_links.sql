-- Another model's lists for carts of one item, as links from that item. One row per pair of items.
select
    carts.item_key,
    ranked.item_key as similar_key,
    ranked.score
from {{ ranked }} as ranked
join {{ carts }} as carts on carts.user_key = ranked.user_key
where ranked.score > 0
