-- Every history laid along one line, with room between users so that no window spans two.
-- One row per user and item. Items with one time share a place, and its weight.
with placed as (
    select
        pairs.item_key,
        cast(dense_rank() over (order by pairs.user_key, pairs.time) + {{ window }} * pairs.user_key as integer) as place
    from {{ pairs }} as pairs
    where pairs.time is not null and pairs.liked and mod(pairs.user_key - 1, {{ stride }}) = 0
{% if heavy %}
        and not exists (select 1 from {{ heavy }} as heavy where heavy.user_key = pairs.user_key)
{% endif %}
)

select item_key, place, 1 / sqrt(cast(count(*) over (partition by place) as {{ double }})) as weight
from placed
