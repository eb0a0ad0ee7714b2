-- The matrix X that is regressed on itself. One row per user and item.
with degrees as (
    select user_key, cast(count(*) as {{ double }}) as degree
    from {{ interactions }} as interactions
    where mod(user_key - 1, {{ stride }}) = 0
    group by user_key
)

select
    interactions.user_key,
    interactions.item_key,
    -- Half the power, because X'X takes each user twice.
    interactions.weight * pow(degrees.degree, {{ -settings.degree_power / 2 }}) as weight
from {{ interactions }} as interactions
join degrees on degrees.user_key = interactions.user_key
where interactions.item_key <= {{ settings.max_items }}
