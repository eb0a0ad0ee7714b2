-- What may make another tool's lists look worse than they are. One row.
select
    (select count(*) from {{ judged }} as judged) as judged_users,
    count(distinct lists.user_key) as listed_users,
    count({{ 'excluded.item_key' if excluded else 'cast(null as integer)' }}) as repeats
from {{ lists }} as lists
{% if excluded %}
left join {{ excluded }} as excluded on excluded.user_key = lists.user_key and excluded.item_key = lists.item_key
{% endif %}
