-- One user's stored list, with the columns of a live one. One row per rank.
select
    user_key,
    item_key,
    rank,
    score,
    cast({{ source }} as {{ text }}) as source,
{% if reasons %}
    reason,
    reason_key
{% else %}
    cast(null as {{ text }}) as reason,
    cast(null as integer) as reason_key
{% endif %}
from {{ ranked }} as ranked
where user_key = (select user_key from {{ asker }} as asker)
