{% from 'macros/exact.sql' import on_grid %}
-- How far each rating is from what would have filled its place. One row per user and rated item.
with less_item as (
    select ratings.user_key, ratings.item_key, {{ on_grid('(ratings.amount - parts.part)', '16') }} as amount
    from {{ ratings }} as ratings
    join {{ parts }} as parts on parts.item_key = ratings.item_key
),

users as (
    select
        user_key,
{% if settings.fill == 'item-mean' %}
        {{ 0.0 }} as part
{% else %}
        sum(amount) / (count(*) + {{ settings.bias_ridge if settings.fill == 'baseline' else 0 }}) as part
{% endif %}
    from less_item
    group by user_key
)

select
    less_item.user_key,
    less_item.item_key,
    less_item.amount - users.part as amount,
    users.part as user_part
from less_item
join users on users.user_key = less_item.user_key
