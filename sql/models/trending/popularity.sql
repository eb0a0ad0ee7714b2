{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/recency.sql' import halved %}
{% set weight_now %}interactions.weight * {{ halved('interactions.time', 'facts.latest', days) }}{% endset %}
-- How popular each item is now. One row per item.
select
    interactions.item_key,
    count(*) as users,
    sum({{ on_grid(weight_now) }}) as popularity
from {{ interactions }} as interactions
cross join {{ facts }} as facts
group by interactions.item_key
