-- What each item's score is multiplied by. One row per item.
select
    item_key,
    exp(greatest(-8, least(8, {{ 0.0 }}
{% for trait, power in boosts %}
        + {{ power }} * {{ trait }}
{% endfor %}
    ))) as boost
from {{ traits }} as traits
