{% from 'macros/experiment.sql' import arm %}
{% set no_title %}cast(null as {{ text }}){% endset %}
-- Lists with their ids and titles. One row per user and rank.
select
    cast({{ model }} as {{ text }}) as model,
    askers.user_id,
    lists.rank,
    items.item_id,
    {{ 'titles.title' if titles else no_title }} as title,
    lists.score,
    lists.source,
    {{ arm(experiment, 'askers.asked_id') }} as arm,
    lists.reason,
{% if with_given is defined %}
    lists.asked_item,
{% endif %}
    {{ 'cause_titles.title' if titles else no_title }} as reason_title{{ ',' if with_asked else '' }}
{% if with_asked %}
    askers.asked_id
{% endif %}
from {{ lists }} as lists
join {{ askers }} as askers on askers.user_key = lists.user_key
left join {{ items }} as items on items.item_key = lists.item_key
{% if titles %}
left join {{ titles }} as titles on titles.item_id = items.item_id
left join {{ items }} as causes on causes.item_key = lists.reason_key
left join {{ titles }} as cause_titles on cause_titles.item_id = causes.item_id
{% endif %}
order by askers.line, lists.rank
