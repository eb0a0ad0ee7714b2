-- What each item's score is multiplied by. One row per item.
select
    item_key,
    exp(greatest(-8, least(8, {{ 0.0 }}
{% for feature, power in boosts %}
        + {{ power }} * {{ feature }}
{% endfor %}
    ))) as boost
from {{ item_features }} as item_features
