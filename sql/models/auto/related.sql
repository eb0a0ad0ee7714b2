-- How related two items are, whatever sells now. One row per pair.
with by_signals as (
    select
        links.item_key,
        links.similar_key,
        {{ 0.0 }}
{% for signal, weight, wariness in signals %}
            + {{ weight }} * links.{{ signal }}_link{% if wariness %} * pow((ours.users + {{ 1e-9 }}) / (theirs.users + {{ 1e-9 }}), {{ wariness }}){% endif %}

{% endfor %}
            as score
    from {{ links }} as links
    join {{ items }} as ours on ours.item_key = links.item_key
    join {{ items }} as theirs on theirs.item_key = links.similar_key
)

{% if by_baskets %}
select
    item_key,
    similar_key,
    coalesce(by_signals.score, 0) + coalesce(by_baskets.score, 0) as score
from by_signals
full join {{ by_baskets }} as by_baskets using (item_key, similar_key)
{% else %}
select item_key, similar_key, score from by_signals
{% endif %}
