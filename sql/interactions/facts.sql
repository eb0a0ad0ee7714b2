{% set time = seconds('events.timestamp') %}
-- What is true of the events as a whole. One row. Times are seconds since 1970.
{% if shape.rating and settings.like_threshold is none %}
with counted as (
    select abs(rating) as size, count(*) as ratings
    from {{ events }} as events
    where rating is not null
    group by abs(rating)
),

sizes as (
    select size, sum(ratings) over (order by size) as so_far, sum(ratings) over () as total
    from counted
),

-- A stray code such as 99 is no part of the scale: it is over twice the size of 99% of the ratings.
bound as (
    select greatest(min(size), 1) as size from sizes where 100 * so_far >= 99 * total
),

-- A scale starts at 1 or below, even if nobody has given so little.
midway as (
    select least(min(rating), 1) / 2 + max(rating) / 2 as rating
    from {{ events }} as events
    where abs(rating) / 2 <= (select size from bound)
)

{% endif %}
select
{% if shape.time %}
    -- A mistyped year must not become the present, so skip times over a day (86,400 seconds) ahead.
    coalesce(
        max(case when {{ time }} <= {{ seconds('current_timestamp') }} + 86400 then {{ time }} end),
        max({{ time }})
    ) as latest,
{% else %}
    cast(null as {{ double }}) as latest,
{% endif %}
{% if shape.rating %}
    min(rating) as min_rating,
    max(rating) as max_rating,
    {{ '(select midway.rating from midway)' if settings.like_threshold is none else settings.like_threshold }} as like_threshold
{% else %}
    cast(null as {{ double }}) as min_rating,
    cast(null as {{ double }}) as max_rating,
    cast({{ settings.like_threshold }} as {{ double }}) as like_threshold
{% endif %}
{% if shape.time or shape.rating %}
from {{ events }} as events
{% endif %}
