-- One list, with the main reason for each row. One row per rank.
select
    cast({{ model }} as {{ text }}) as model,
    asker.user_id,
    lists.rank,
    items.item_id,
    {{ 'titles.title' if titles else 'cast(null as ' ~ text ~ ') as title' }},
    lists.score,
    lists.source,
    cast({{ arm }} as {{ text }}) as arm,
    coalesce(main.label, cast(cause.item_id as {{ text }}), 'user ' || cast(neighbor.user_id as {{ text }})) as reason,
    {{ 'cause_titles.title' if titles else 'cast(null as ' ~ text ~ ')' }} as reason_title
from {{ lists }} as lists
cross join {{ asker }} as asker
join {{ tables.items }} as items on items.item_key = lists.item_key
left join (
    select
        causes.*,
        row_number() over (partition by item_key order by contribution desc, kind, because_key, label) as place
    from {{ causes }} as causes
) as main on main.item_key = lists.item_key and main.place = 1
left join {{ tables.items }} as cause on cause.item_key = case when main.kind = 'item' then main.because_key end
left join {{ tables.users }} as neighbor on neighbor.user_key = case when main.kind = 'user' then main.because_key end
{% if titles %}
left join {{ titles }} as titles on titles.item_id = items.item_id
left join {{ titles }} as cause_titles on cause_titles.item_id = cause.item_id
{% endif %}
order by lists.rank
