-- The events of one {{ 'user' if has_users else 'basket' }} in {{ stride }}. One row per event.
select events.*
from {{ events }} as events
{% if has_users %}
join {{ users }} as users on users.user_id = events.user_id
where mod(users.user_key - 1, {{ stride }}) = 0
{% else %}
{% set basket %}cast(basket_id as {{ text }}){% endset %}
where mod({{ text_hash(basket) }}, {{ stride }}) = 0
{% endif %}
