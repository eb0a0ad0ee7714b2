-- The users whose list no item outside the head can enter. One row per user.
-- A dot product is at most the product of the two lengths (Cauchy and Schwarz).
with user_lengths as (
    select user_key, sqrt(sum(weight * weight)) as length
    from {{ users }} as users
    group by user_key
),

tail_lengths as (
    select item_key, sqrt(sum(weight * weight)) as length
    from {{ items }} as items
    where item_key > {{ head }}
    group by item_key
)

select best.user_key
from {{ best }} as best
join user_lengths on user_lengths.user_key = best.user_key
where best.rank = {{ k }}
    and best.score > 1.000001 * user_lengths.length * (select coalesce(max(length), 0) from tail_lengths)
