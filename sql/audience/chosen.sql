{% from 'macros/exact.sql' import on_grid, rounded %}
{% from 'macros/recency.sql' import halved %}
-- The users likeliest to want one item. One row per user and rank.
-- A score says what a user would choose, and not whether they will come, so it is weighed by how active they are.
with activity as (
    select
        history.user_key,
        1e-9 + sum(
            case when facts.latest is null then 1 else {{ on_grid(halved('history.time', 'facts.latest', half_life)) }} end
        ) as amount
    from {{ history }} as history
    cross join {{ facts }} as facts
    group by history.user_key
),

{% if by_content %}
-- Nobody has a new item yet, so those who have items that are described like it stand in.
alike as (
    select
        history.user_key,
        history.item_key as alike_key,
        sum({{ on_grid('neighbors.score') }}) over (partition by history.user_key) as score,
        row_number() over (partition by history.user_key order by neighbors.score desc, history.item_key) as place
    from {{ by_content }} as neighbors
    join {{ target }} as target on target.item_key = neighbors.item_key
    join {{ history }} as history on history.item_key = neighbors.similar_key
),

{% endif %}
candidates as (
{% if by_content %}
    select user_key, 1 as tier, score, cast('content' as {{ text }}) as source, alike_key from alike where place = 1
    union all
{% endif %}
    select user_key, 2 as tier, score, source, cast(null as integer) as alike_key from {{ ranked }} as ranked where score > 0
    union all
    select user_key, 3, {{ 0.0 }}, 'active', null from activity
),

weighed as (
    select
        candidates.user_key,
        candidates.tier,
        candidates.source,
        candidates.alike_key,
        coalesce(activity.amount, 1) as amount,
        candidates.score * sqrt(coalesce(activity.amount, 1)) as score,
        row_number() over (partition by candidates.user_key order by candidates.tier) as place
    from candidates
    left join activity on activity.user_key = candidates.user_key
{% if hidden %}
    where not exists (
        select 1
        from {{ hidden }} as hidden
        join {{ target }} as target on target.item_key = hidden.item_key
        where hidden.user_key = candidates.user_key
    )
{% endif %}
),

numbered as (
    select *, row_number() over (order by tier, {{ rounded('score') }} desc, amount desc, user_key) as rank
    from weighed
    where place = 1
)

select numbered.user_key, target.item_key, cast(rank as integer) as rank, score, source, alike_key
from numbered
cross join {{ target }} as target
where rank <= {{ n }}
