{% set time = seconds('events.timestamp') %}
-- What is true of the events as a whole. One row. Times are seconds since 1970.
select
{% if shape.time %}
    -- A mistyped year must not become the present.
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
    {{ '(min(rating) + max(rating)) / 2' if settings.like_threshold is none else settings.like_threshold }} as like_threshold
{% else %}
    cast(null as {{ double }}) as min_rating,
    cast(null as {{ double }}) as max_rating,
    cast({{ settings.like_threshold }} as {{ double }}) as like_threshold
{% endif %}
{% if shape.time or shape.rating %}
from {{ events }} as events
{% endif %}
