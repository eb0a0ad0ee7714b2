{% from 'macros/experiment.sql' import arm %}
-- One model's stored lists for the placements that it serves. One row per placement, list and rank.
select
    lists.placement,
    cast({{ model }} as {{ text }}) as model,
    lists.user_id,
    viewed.item_id as viewed_id,
    lists.rank,
    items.item_id,
    lists.score,
    lists.source,
    {{ arm(experiment, 'lists.user_id') }} as arm,
    lists.reason,
    lists.together
from {{ tables.placements }} as lists
join {{ tables.items }} as items on items.item_key = lists.item_key
left join {{ tables.items }} as viewed on viewed.item_key = lists.viewed_key
where case lists.placement
{% for name, placement in placements | items %}
{% if placement.model %}
    when {{ name }} then {{ placement.model }}
{% else %}
    when {{ name }} then coalesce({{ arm(experiment, 'lists.user_id') }}, {{ default }})
{% endif %}
{% endfor %}
end = {{ model }}
