{% from 'macros/blend.sql' import via %}
-- The right side of the blend: what each via adds to an item's score. One row per via and item.
select via_key, item_key, weight
from {{ tables.blended }} as blended
{% for route in ['similar_users', 'friends'] if route in weights %}
union all
select {{ via(route, 'holdings.user_key') }}, holdings.item_key, {{ weights[route] }} * holdings.weight * boosts.boost
from {{ tables.holdings }} as holdings
join {{ tables.boosts }} as boosts on boosts.item_key = holdings.item_key
{% endfor %}
{% if 'trending' in weights %}
union all
select {{ via('trending', 0) }}, chart.item_key, {{ weights.trending }} * chart.weight * boosts.boost
from {{ tables.chart }} as chart
join {{ tables.boosts }} as boosts on boosts.item_key = chart.item_key
{% endif %}
