-- What the carts' lists should hold. One row per basket and item.
select divided.*
from {{ divided }} as divided
where not in_cart
