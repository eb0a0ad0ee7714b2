{% from 'macros/funnel.sql' import is_funnel %}
-- The funnel's terms for each score's largest cause, which give it its words. One row per user, item and inner key.
with entries as {{ worked_out_first() }}(
    select largest.user_key, largest.item_key, credits.inner_key, credits.weight
    from {{ largest }} as largest
    join {{ credits }} as credits using (user_key, kind_key, cause_key)
    where {{ is_funnel('credits.inner_key') }}
)

select entries.user_key, entries.item_key, entries.inner_key as because_key, entries.weight * reached.weight as contribution
from entries
join {{ reached }} as reached using (inner_key, item_key)
