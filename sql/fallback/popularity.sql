{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/recency.sql' import weight_at_age %}
{% set faded %}demand.weight * {{ weight_at_age('greatest(coalesce(demand.age, 1e9), 0)', 'half_life.days') }}{% endset %}
-- How much each item is wanted now. One row per item that anyone has taken up.
select
    demand.item_key,
    count(*) as users,
{% if half_life %}
    -- An unknown time is long ago: 1e9 days. Halving stops after 100 half-lives, before it would round to zero.
    sum({{ on_grid(faded) }}) as popularity
from {{ demand }} as demand
cross join {{ half_life }} as half_life
{% else %}
    sum({{ on_grid('demand.weight') }}) as popularity
from {{ demand }} as demand
{% endif %}
group by demand.item_key
