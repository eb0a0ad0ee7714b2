-- Who took up each item, and how many days before the latest event. One row per user or guest, and item.
{% for pairs in relations %}
{% if not loop.first %}
union all
{% endif %}
select
    pairs.item_key,
    pairs.weight,
    (facts.latest - pairs.time) / 86400 as age
from {{ pairs }} as pairs
cross join {{ facts }} as facts
{% endfor %}
