-- The candidates of each user who has a hit among theirs. One row per user and candidate.
-- Hits are what is scarce. Past the leaders, one miss stands for {{ stride }}, which makes learning quicker.
with marked as (
    select
        ranked.user_key,
        ranked.item_key,
        ranked.rank,
        case when truth.item_key is null then 0 else 1 end as hit
    from {{ ranked }} as ranked
    left join {{ truth }} as truth on truth.user_key = ranked.user_key and truth.item_key = ranked.item_key
),

users as (
    select user_key, cast(sum(hit) as {{ double }}) as hits
    from marked
    group by user_key
    having sum(hit) > 0
)

select
    marked.user_key,
    marked.item_key,
    marked.hit,
    case
        when marked.rank <= {{ leaders }} then 1
        -- A choice among a sample is unbiased if the chosen one weighs as the sampled do (McFadden 1978).
        -- Each of a user's hits is that one in turn.
        when marked.hit = 1 then 1 + {{ stride - 1 }} / users.hits
        else {{ stride }}
    end as stands_for
from marked
join users on users.user_key = marked.user_key
where marked.hit = 1 or marked.rank <= {{ leaders }} or mod(marked.rank + marked.user_key, {{ stride }}) = 0
