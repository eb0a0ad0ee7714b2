-- The result `rules`. One row per rule.
select
    antecedent.items as antecedent,
    consequent.items as consequent,
    measured.count,
    measured.support,
    measured.confidence,
    measured.lift,
    measured.leverage,
    measured.conviction,
    antecedent.label || ' => ' || consequent.label as rule
from {{ measured }} as measured
join {{ spelled }} as antecedent on antecedent.set_key = measured.antecedent_key
join {{ spelled }} as consequent on consequent.set_key = measured.consequent_key
