{% from 'macros/recency.sql' import halved %}
-- What each basket holds, with what the basket weighs. One row per basket (user_key) and item.
with baskets as (
    select
        lines.user_key,
        cast(count(*) as {{ double }}) as size,
{% if days %}
        -- An old basket still says a little, which is all that there is about an item out of season.
        0.01 + {{ halved('max(lines.time)', 'max(facts.latest)', days) }} as recency
{% else %}
        {{ 1.0 }} as recency
{% endif %}
    from {{ lines }} as lines
    cross join {{ facts }} as facts
    group by lines.user_key
)

select
    lines.user_key,
    lines.item_key,
    -- A basket that holds everything says little about any pair in it.
    baskets.recency * pow(baskets.size, {{ -degree_power }}) as weight,
    -- An item's size is the sum of the squares of these: its number of recent baskets.
    sqrt(baskets.recency) as root_recency
from {{ lines }} as lines
join baskets using (user_key)
