{% from 'macros/recency.sql' import halved %}
-- Every history laid along one line, with room between users so that no window spans two.
-- One row per user, item and time. Items with one time share a place, and its weight.
with placed as (
    select
        pairs.item_key,
{% if days %}
        -- An old step still says a little. A pair multiplies two of these.
        sqrt(0.01 + {{ halved('pairs.time', 'facts.latest', days) }}) as recency,
{% endif %}
        cast(dense_rank() over (order by pairs.user_key, pairs.time) + {{ window }} * pairs.user_key as integer) as place
    from {{ pairs }} as pairs
{% if days %}
    cross join {{ facts }} as facts
{% endif %}
    where pairs.time is not null and pairs.liked and mod(pairs.user_key - 1, {{ stride }}) = 0
{% if heavy %}
        and not exists (select 1 from {{ heavy }} as heavy where heavy.user_key = pairs.user_key)
{% endif %}
)

select item_key, place, {{ 'recency' if days else 1 }} / sqrt(cast(count(*) over (partition by place) as {{ double }})) as weight
from placed
