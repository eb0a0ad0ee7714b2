-- The places within the window of each item. One row per item and place.
with gaps as (
{% for gap, weight in gaps %}
    {{ '' if loop.first else 'union all ' }}select {{ gap }} as gap, {{ weight }} as weight
{% endfor %}
)

select
    places.item_key,
    places.place + gaps.gap as place,
    places.weight * gaps.weight as weight
from {{ places }} as places
cross join gaps
