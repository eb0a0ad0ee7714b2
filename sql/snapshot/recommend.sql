-- A stored list, in the columns that `recommend` always gives. One row per rank.
select
    lists.model,
    {{ user if newcomer else 'lists.user_id' }} as user_id,
    lists.rank,
    lists.item_id,
    {{ 'titles.title' if titles else 'cast(null as varchar)' }} as title,
    lists.score,
    lists.source,
    cast({{ arm }} as varchar) as arm,
    cast(null as varchar) as reason,
    cast(null as varchar) as reason_title
from {{ lists }} as lists
{% if titles %}
left join {{ titles }} as titles on titles.item_id = lists.item_id
{% endif %}
where lists.model = {{ model }} and lists.rank <= {{ n }}
{% if not newcomer %}
    and {{ is_one_of('lists.user_id', [user]) }}
{% endif %}
order by lists.rank
