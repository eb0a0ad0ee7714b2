-- The weighted mean of the ratings that members predict. One row per pair that any of them knows about.
select user_key, item_key, sum(weight * prediction) / sum(weight) as prediction
from (
{% for member in members %}
    {{ 'union all' if not loop.first else '' }}
    select user_key, item_key, prediction, {{ member.weight }} as weight
    from {{ member.relation }} as predictions
    where prediction is not null
{% endfor %}
) as predictions
group by user_key, item_key
