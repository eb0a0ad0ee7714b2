-- A matrix for a solver. One row per user and item.
select user_key, item_key, amount
from {{ entries }} as entries
{% if columns %}
where item_key < {{ columns }}
{% endif %}
