{% from 'macros/experiment.sql' import arm %}
-- Each user's list. One row per user and rank.
select
    cast({{ model }} as {{ text }}) as model,
    users.user_id, lists.rank, items.item_id, lists.score, lists.source,
    {{ arm(experiment, 'users.user_id') }} as arm, {%+ if 'explained' in tables %}lists.reason{% else %}cast(null as {{ text }}) as reason{% endif +%}
from {{ lists }} as lists
join {{ tables.users }} as users on users.user_key = lists.user_key
join {{ tables.items }} as items on items.item_key = lists.item_key
{% if own_arm_only is defined %}
where {{ arm(experiment, 'users.user_id') }} = {{ model }}
{% endif %}
{% if in_order is defined and dialect == 'duckdb' %}
order by users.user_key, lists.rank
{% endif %}
