-- How far a listed item is from the nearest of the user's own, as 1 - cosine, on average. One row.
with cosines as (
    select
        shared.item_key,
        shared.own_key,
        shared.score / sqrt(cast(listed.users as {{ double }}) * own.users) as cosine
    from {{ shared }} as shared
    join {{ items }} as listed on listed.item_key = shared.item_key
    join {{ items }} as own on own.item_key = shared.own_key
),

distances as (
    select 1 - coalesce(max(cosine), 0) as distance
    from {{ compared }} as compared
    left join cosines on cosines.item_key = compared.item_key and cosines.own_key = compared.own_key
    group by compared.user_key, compared.item_key
)

select avg(distance) as surprise
from distances
