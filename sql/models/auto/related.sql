-- How related two items are, whatever sells now. One row per signal and pair.
{% for links, weight, wariness in signals %}
{% if not loop.first %}
union all
{% endif %}
select
    links.item_key,
    links.similar_key,
    {{ weight }} * links.score{% if wariness %} * ours.size / theirs.size{% endif %} as score
from {{ links }} as links
{% if wariness %}
{% set sizes %}(select item_key, pow(users + {{ 1e-9 }}, {{ wariness }}) as size from {{ items }} as items){% endset %}
join {{ sizes }} as ours on ours.item_key = links.item_key
join {{ sizes }} as theirs on theirs.item_key = links.similar_key
{% endif %}
{% else %}
select item_key, item_key as similar_key, {{ 0.0 }} as score
from {{ items }} as items
{% endfor %}
