-- Every signal from one item to another, side by side. One row per pair that has any.
{% if signals | length == 1 %}
with merged as (
    select item_key, similar_key, score as {{ signals[0][0] }}_link
    from {{ signals[0][1] }} as signal
)
{% else %}
with stacked as (
{% for name, relation in signals %}
    {{ '' if loop.first else 'union all ' }}select item_key, similar_key, {{ loop.index }} as source, score from {{ relation }} as signal
{% endfor %}
),

merged as (
    select
        item_key,
{% for name, _ in signals %}
        sum(case when source = {{ loop.index }} then score else 0 end) as {{ name }}_link,
{% endfor %}
        similar_key
    from stacked
    group by item_key, similar_key
)
{% endif %}

select merged.*, exp(-0.4 * traits.popularity) as rarity
from merged
join {{ traits }} as traits on traits.item_key = merged.item_key
