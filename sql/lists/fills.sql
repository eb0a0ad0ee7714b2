-- Popular items after the end of each short list. One row per user and rank.
with merged as (
    select ranked.user_key, ranked.item_key, ranked.rank as position
    from {{ ranked }} as ranked
    join {{ short }} as short on short.user_key = ranked.user_key
    union all
    select user_key, item_key, {{ top_k.k }} + rank from {{ popular }} as popular
),

{% if top_k.per_category %}
placed as (
    select
        user_key,
        merged.item_key,
        allowed.category,
        min(merged.position) as position,
        row_number() over (partition by user_key, allowed.category order by min(merged.position)) as place
    from merged
    join {{ top_k.allowed }} as allowed on allowed.item_key = merged.item_key
    group by user_key, merged.item_key, allowed.category
),

{% endif %}
numbered as (
    select user_key, item_key, min(position) as earliest, row_number() over (partition by user_key order by min(position)) as rank
{% if top_k.per_category %}
    from placed
    where category is null or place <= {{ top_k.per_category }}
{% else %}
    from merged
{% endif %}
    group by user_key, item_key
)

select user_key, item_key, cast(rank as integer) as rank
from numbered
where rank <= {{ top_k.k }} and earliest > {{ top_k.k }}
