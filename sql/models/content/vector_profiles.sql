{% from 'macros/exact.sql' import on_grid %}
-- Each user's taste: the weighted sum of their items' vectors, scaled to length 1. One row per user and dimension.
with totals as (
    select history.user_key, directions.factor, sum({{ on_grid('history.weight * directions.weight') }}) as total
    from {{ history }} as history
    join {{ directions }} as directions on directions.item_key = history.item_key
    group by history.user_key, directions.factor
),

lengths as (
    select user_key, sqrt(sum({{ on_grid('total * total', '1024') }})) as length
    from totals
    group by user_key
)

select totals.user_key, totals.factor, lengths.length, totals.total / lengths.length as weight
from totals
join lengths on lengths.user_key = totals.user_key
where lengths.length > 0
