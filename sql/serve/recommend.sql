{% from 'macros/causes.sql' import named %}
-- One list, with the main reason for each row. One row per rank.
select
    cast({{ model }} as {{ text }}) as model,
    asker.user_id,
    lists.rank,
    items.item_id,
    {%+ if titles %}titles.title{% else %}cast(null as {{ text }}) as title{% endif %},
    lists.score,
    lists.source,
    cast({{ arm }} as {{ text }}) as arm,
    coalesce(cast(cause.item_id as {{ text }}), 'user ' || cast(neighbor.user_id as {{ text }}), main.label) as reason,
    {%+ if titles %}cause_titles.title{% else %}cast(null as {{ text }}){% endif %} as reason_title
from {{ lists }} as lists
cross join {{ asker }} as asker
join {{ tables.items }} as items on items.item_key = lists.item_key
left join {{ main }} as main on main.item_key = lists.item_key
{{ named(main, 'main', tables, titles) }}
{% if titles %}
left join {{ titles }} as titles on titles.item_id = items.item_id
{% endif %}
order by lists.rank
