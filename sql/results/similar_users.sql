{% from 'macros/similarity.sql' import statistics %}
-- Each user's nearest neighbours, where the model has them. One row per user and rank.
{% if 'fit_similar_users' in tables %}
with sizes as (
    select user_key, count(*) as items
    from {{ tables.interactions }} as interactions
    group by user_key
),

population as (
    select count(*) as total from {{ tables.items }} as items where users > 0
)

select
    cast({{ model }} as {{ text }}) as model,
    users.user_id,
    pairs.rank,
    similar_user.user_id as similar_id,
    pairs.score,
    {{ statistics('pairs.together', 'from_size.items', 'to_size.items', 'population.total') }}
from {{ tables.fit_similar_users }} as pairs
join {{ tables.users }} as users on users.user_key = pairs.user_key
join {{ tables.users }} as similar_user on similar_user.user_key = pairs.similar_key
left join sizes as from_size on from_size.user_key = pairs.user_key
left join sizes as to_size on to_size.user_key = pairs.similar_key
cross join population
{% else %}
select
    cast({{ model }} as {{ text }}) as model,
    user_id,
    0 as rank,
    user_id as similar_id,
    {{ 0.0 }} as score,
    {{ statistics('together', '1', '1', '1') }}
from {{ tables.users }} as users
cross join (select 0 as together) as nothing_shared
where false
{% endif %}
