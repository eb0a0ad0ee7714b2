{% from 'macros/blend.sql' import inner_key, key_of %}
-- The right side of the blend: what each inner key adds to an item's score. One row per inner key and item.
select via_key as inner_key, item_key, weight
from {{ tables.blended }} as blended
{% for route in ['similar_users', 'friends'] if route in weights %}
union all
select {{ inner_key(route, 'user_item_weights.user_key') }}, user_item_weights.item_key, {{ weights[route] }} * user_item_weights.weight * boosts.boost
from {{ tables.user_item_weights }} as user_item_weights
join {{ tables.boosts }} as boosts on boosts.item_key = user_item_weights.item_key
{% endfor %}
{% if visits %}
union all
select {{ inner_key('visit', key_of('via_key')) }}, item_key, weight
from {{ tables.cart_blended }} as cart_blended
{% endif %}
{% if 'trending' in weights %}
union all
select {{ inner_key('trending', 0) }}, popular_items.item_key, {{ weights.trending }} * popular_items.weight * boosts.boost
from {{ tables.popular_items }} as popular_items
join {{ tables.boosts }} as boosts on boosts.item_key = popular_items.item_key
{% endif %}
