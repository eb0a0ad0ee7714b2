{% set key = key | default('user_key') %}
-- The users, or items, whose lists are not full. One row for each.
select users.{{ key }}
from {{ users }} as users
where not exists (select 1 from {{ ranked }} as ranked where ranked.{{ key }} = users.{{ key }} and ranked.rank = {{ n }})
