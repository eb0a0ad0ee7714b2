{% from 'macros/blend.sql' import shaped %}
-- A signal in each shape that is tried. One row per pair.
select
{% for shape, name in shapes.items() %}
    {{ shaped(shape) }} as {{ name }},
{% endfor %}
    links.item_key as inner_key,
    links.similar_key as item_key
from {{ links }} as links
{% if 'niche' in shapes %}
join {{ item_features }} as from_item on from_item.item_key = links.item_key
{% endif %}
