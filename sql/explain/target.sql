-- The user and the item that are asked about, and what the rules say of the pair. One row, or none for an unknown item.
select
    asker.user_key,
    asker.user_id,
    items.item_key,
    items.item_id,
    items.users,
    {{ 'excluded.item_key is not null' if top_k.excluded else 'false' }} as is_seen,
    {{ 'allowed.item_key is not null' if top_k.allowed else 'true' }} as is_allowed,
    {{ 'allowed.boost' if top_k.boosted else 1.0 }} as boost
from {{ items }} as items
cross join {{ asker }} as asker
{% if top_k.excluded %}
left join {{ top_k.excluded }} as excluded on excluded.item_key = items.item_key
{% endif %}
{% if top_k.allowed %}
left join {{ top_k.allowed }} as allowed on allowed.item_key = items.item_key
{% endif %}
where {{ is_one_of('items.item_id', [item]) }}
