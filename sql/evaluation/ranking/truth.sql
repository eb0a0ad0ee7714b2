-- What a list should have held: the held-out items that the user liked, and took to the target. One row per user and item.
select
    pairs.user_key,
    pairs.item_key,
    seen.item_key is not null as is_touched,
    items.is_known{{ ' and allowed.item_key is not null' if top_k.allowed else '' }} as reachable
from {{ pairs }} as pairs
join {{ items }} as items on items.item_key = pairs.item_key
left join {{ seen }} as seen on seen.user_key = pairs.user_key and seen.item_key = pairs.item_key
{% if top_k.allowed %}
left join {{ top_k.allowed }} as allowed on allowed.item_key = pairs.item_key
{% endif %}
where pairs.liked and pairs.is_target
{% if top_k.excluded %}
    -- No list may repeat these, so none is blamed for missing them.
    and not exists (
        select 1
        from {{ top_k.excluded }} as excluded
        where excluded.user_key = pairs.user_key and excluded.item_key = pairs.item_key
    )
{% endif %}
