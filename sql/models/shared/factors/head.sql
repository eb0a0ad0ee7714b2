-- The rows about the most used items, which have the smallest keys.
select whole.*
from {{ relation }} as whole
where item_key <= {{ items }}
