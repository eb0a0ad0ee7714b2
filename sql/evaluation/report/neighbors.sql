-- The similar items of the product pages that are shown. One row per page and item.
select
    pages.user_key,
    neighbors.similar_key as item_key,
    neighbors.score,
    false as is_fill
from {{ pages }} as pages
join {{ neighbors }} as neighbors on neighbors.item_key = pages.item_key
