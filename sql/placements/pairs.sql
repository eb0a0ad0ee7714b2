-- What the filter lets each list hold. One row per list and item.
select members.{{ top_k.row }}, passing.item_key as {{ top_k.col }}
from {{ members }} as members
join {{ passing }} as passing on passing.segment = members.segment
