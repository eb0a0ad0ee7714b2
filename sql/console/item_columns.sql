-- Some columns of the catalogue. One row per item.
select cast(item_id as {{ text }}){% for name in columns %}, {{ name | identifier }}{% endfor +%}
from {{ catalog }} as catalog
