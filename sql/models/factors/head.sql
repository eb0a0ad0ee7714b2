-- The factors of the most used items, which have the smallest keys. One row per item and factor.
select item_key, factor, weight
from {{ factors }} as factors
where item_key <= {{ items }}
