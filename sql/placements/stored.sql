-- A placement's lists, for users or for items, in the one shape that is stored. One row per list and rank.
select
    cast({{ name }} as {{ text }}) as placement,
{% if for_users %}
    users.user_id,
    cast(null as integer) as viewed_key,
    lists.item_key,
    lists.reason,
    cast(null as integer) as together,
{% else %}
    (select user_id from {{ users }} as users where false) as user_id,
    lists.item_key as viewed_key,
    lists.similar_key as item_key,
    cast(null as {{ text }}) as reason,
    lists.together,
{% endif %}
    lists.rank,
    cast(lists.score as {{ double }}) as score,
    lists.source
from {{ lists }} as lists
{% if for_users %}
join {{ users }} as users on users.user_key = lists.user_key
{% endif %}
