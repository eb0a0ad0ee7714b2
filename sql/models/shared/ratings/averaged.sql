-- The neighbours' ratings, or their deviations, as one mean. One row per user and item.
{% if neighbors %}
with sizes as (
    select {{ by.node }}, count(*) as neighbors
    from {{ neighbors }} as neighbors
    group by {{ by.node }}
),

{% else %}
with
{% endif %}
sums as (
    select
        evidence.user_key,
        evidence.item_key,
{% if aggregation == 'mean' %}
        sum(value) as total,
        {{ 'max(sizes.neighbors)' if neighbors else 'count(*)' }} as divisor
{% else %}
        sum(similarity * value) as total,
        sum(abs(similarity)) + {{ damping }} as divisor
{% endif %}
    from {{ evidence }} as evidence
{% if neighbors %}
    join sizes on sizes.{{ by.node }} = evidence.{{ by.node }}
{% endif %}
    group by evidence.user_key, evidence.item_key
{% if for_lists %}
    -- A dislike lowers a score, but is never the only reason for one.
    having max(case when liked and similarity > 0 then 1 else 0 end) = 1
{% endif %}
)

select user_key, item_key, divisor, cast(total as {{ double }}) / divisor as average
from sums
where divisor > 0
