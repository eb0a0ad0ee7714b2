-- What servers have shown. One row per list and rank.
select
    shown.request_id,
    cast({{ from_seconds('shown.seconds') }} as timestamp) as timestamp,
    cast(shown.user_id as {{ types.user_id | default(text) }}) as user_id,
    shown.placement,
    shown.model,
    shown.arm,
    shown.run_id,
    cast(listed.rank as integer) as rank,
    cast(listed.item_id as {{ types.item_id | default(text) }}) as item_id
from {{ shown }} as shown
{% if dialect == 'duckdb' %}
cross join unnest(from_json(shown.item_ids, '["varchar"]')) with ordinality as listed (item_id, rank)
{% else %}
cross join json_array_elements_text(cast(shown.item_ids as json)) with ordinality as listed (item_id, rank)
{% endif %}
where shown.seconds >= {{ oldest }}
