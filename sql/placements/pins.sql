-- The pinned items as candidates, scored to keep their order. One row per list and item.
select
    owners.{{ top_k.row }},
    items.item_key as {{ top_k.col }},
    case cast(items.item_id as {{ text }})
{% for item in pinned %}
        when {{ item }} then {{ loop.revindex }}
{% endfor %}
    end as score
from {{ owners }} as owners
cross join {{ items }} as items
where {{ is_one_of('items.item_id', pinned) }}
