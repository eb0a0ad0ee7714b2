{% from 'macros/exact.sql' import on_grid %}
-- A gap is filled with its item's part plus its user's part. One row per rated item.
with overall as (
    select avg({{ on_grid('amount', '1024') }}) as mean
    from {{ ratings }} as ratings
)

select
    ratings.item_key,
{% if settings.fill == 'user-mean' %}
    {{ 0.0 }} as part
{% else %}
    overall.mean + sum({{ on_grid('(ratings.amount - overall.mean)', '16') }})
        / (count(*) + {{ settings.bias_ridge if settings.fill == 'baseline' else 0 }}) as part
{% endif %}
from {{ ratings }} as ratings
cross join overall
group by ratings.item_key, overall.mean
