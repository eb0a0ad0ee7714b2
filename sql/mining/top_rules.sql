-- The stored rules, from the strongest. One row per rule.
select *
from {{ relation }} as rules
-- A conviction is null where it has no bound.
order by rules.{{ sort }} desc nulls first, confidence desc, rules.count desc, {{ by_bytes('rule') }}
{% if n %}
limit {{ n }}
{% endif %}
