{% from 'macros/exact.sql' import on_grid %}
{% set other = 'item_key' if key == 'user_key' else 'user_key' %}
-- How far ratings lie above what the mean and the other side's biases explain. One row per {{ key }}.
select
    ratings.{{ key }},
    sum({{ on_grid('rating - overall.mean - coalesce(others.bias, 0)' if others else 'rating - overall.mean') }})
        / (count(*) + {{ ridge }}) as bias
from {{ ratings }} as ratings
cross join {{ mean }} as overall
{% if others %}
left join {{ others }} as others on others.{{ other }} = ratings.{{ other }}
{% endif %}
group by ratings.{{ key }}
