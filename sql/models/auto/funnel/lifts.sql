-- What a score is multiplied by for the item's conversion rate. One row per item.
select items.item_key, exp({{ power | float }} * coalesce(rates.conversion, 0)) as lift
from {{ items }} as items
left join {{ rates }} as rates on rates.item_key = items.item_key and rates.stage_key = {{ stages.touched }}
