-- Each item's factors as a vector of length 1. One row per item and factor.
with weighed as (
    select items.item_key, items.factor, items.weight{{ ' * strengths.strength' if strengths else '' }} as weight
    from {{ items }} as items
{% if strengths %}
    join {{ strengths }} as strengths on strengths.factor = items.factor
{% endif %}
),

lengths as (
    select item_key, sqrt(sum(weight * weight order by factor)) as length
    from weighed
    group by item_key
)

select weighed.item_key, weighed.factor, weighed.weight / lengths.length as weight
from weighed
join lengths on lengths.item_key = weighed.item_key
-- An item that the factors miss has no direction, only rounding noise.
where lengths.length > 1e-6 * (select max(length) from lengths)
