-- The rules that recommend. A longer right side is never more confident than each of its items alone.
-- One row per left side and item.
select
    measured.antecedent_key,
    measured.consequent_key as item_key,
    measured.confidence,
    measured.count,
    antecedent.size,
    antecedent.label || ' => ' || consequent.label as label
from {{ measured }} as measured
join {{ spelled }} as antecedent on antecedent.set_key = measured.antecedent_key
join {{ spelled }} as consequent on consequent.set_key = measured.consequent_key
