{% from 'macros/blend.sql' import key_of %}
-- The blend as it was fitted, and the links to and from the items that were loaded since. One row per view and pair.
select via_key, item_key, weight
from {{ blended }} as blended
where item_key <= {{ last_key }} and {{ key_of('via_key') }} <= {{ last_key }}
union all
select via_key, item_key, weight
from {{ described }} as described
where item_key > {{ last_key }} or {{ key_of('via_key') }} > {{ last_key }}
