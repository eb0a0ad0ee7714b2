-- An item's audience with their ids, and what in each one's history points to it. One row per rank.
select
    cast({{ model }} as {{ text }}) as model,
    items.item_id,
    chosen.rank,
    users.user_id,
    chosen.score,
    chosen.source,
    coalesce(cast(causes.item_id as {{ text }}), chosen.reason) as reason,
    {%+ if titles %}titles.title{% else %}cast(null as {{ text }}){% endif %} as reason_title
from {{ chosen }} as chosen
join {{ tables.users }} as users on users.user_key = chosen.user_key
join {{ tables.items }} as items on items.item_key = chosen.item_key
left join {{ tables.items }} as causes on causes.item_key = coalesce(chosen.alike_key, chosen.reason_key)
{% if titles %}
left join {{ titles }} as titles on titles.item_id = causes.item_id
{% endif %}
order by chosen.rank
