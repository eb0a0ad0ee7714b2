-- The number that stands for "not rated", or null. One row.
{% if chosen is not none %}
select cast({{ chosen }} as {{ double }}) as code
{% else %}
with counted as (
    select rating, count(*) as events
    from {{ events }} as events
    where rating is not null
    group by rating
),

scale as (
    select
        min(rating) as lowest,
        max(rating) as highest,
        count(case when rating > 0 then 1 end) as grades,
        max(case when rating = 0 then events end) as zeros,
        max(case when rating > 0 then events end) as commonest
    from counted
)

-- On a scale of stars or points, the worst mark is never the commonest, and none skips 0. Thumbs are no such scale.
select
    case
        when highest < 4 or grades < 2 then null
        when lowest = 0 and zeros > commonest then lowest
        when lowest = -1 and zeros is null then lowest
    end as code
from scale
{% endif %}
