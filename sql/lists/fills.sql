-- Popular items after the end of each short list. One row per user and rank.
-- They score 0, since nothing about the user points to them.
with listed as (
    select ranked.user_key, ranked.item_key, ranked.rank
    from {{ ranked }} as ranked
    join {{ short }} as short on short.user_key = ranked.user_key
),

merged as (
    select user_key, item_key, rank as position from listed
    union all
    select user_key, item_key, {{ top_k.k }} + rank
    from {{ popular }} as popular
    where not exists (
        select 1
        from listed
        where listed.user_key = popular.user_key and listed.item_key = popular.item_key
    )
),

{% if top_k.per_category %}
placed as (
    select
        merged.*,
        allowed.category,
        row_number() over (partition by user_key, allowed.category order by position) as place
    from merged
    join {{ top_k.allowed }} as allowed on allowed.item_key = merged.item_key
),

{% endif %}
numbered as (
    select
        user_key,
        item_key,
        position,
        row_number() over (partition by user_key order by position) as rank
{% if top_k.per_category %}
    from placed
    where category is null or place <= {{ top_k.per_category }}
{% else %}
    from merged
{% endif %}
)

select user_key, item_key, cast(rank as integer) as rank
from numbered
where rank <= {{ top_k.k }} and position > {{ top_k.k }}
