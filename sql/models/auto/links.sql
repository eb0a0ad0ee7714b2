-- Every signal from one item to another, side by side. One row per pair that has any.
with merged as (
    select
        item_key,
{% for name, _ in signals %}
        coalesce(by_{{ name }}.score, 0) as {{ name }}_link,
{% endfor %}
        similar_key
{% for name, relation in signals %}
    {{ 'from' if loop.first else 'full join' }} {{ relation }} as by_{{ name }}{{ '' if loop.first else ' using (item_key, similar_key)' }}
{% endfor %}
)

select merged.*, exp(-0.4 * item_features.popularity) as rarity
from merged
join {{ item_features }} as item_features on item_features.item_key = merged.item_key
