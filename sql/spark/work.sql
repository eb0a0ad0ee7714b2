-- How many terms each via makes, and into how many pieces it must be split. One row per via.
with left_sizes as (
    select {{ left.via }} as via_key, count(*) as entries
    from {{ left.relation }} as left_side
    group by {{ left.via }}
),

right_sizes as (
    select {{ right.via }} as via_key, count(*) as entries
    from {{ right.relation }} as right_side
    group by {{ right.via }}
)

select
    via_key,
    left_sizes.entries * right_sizes.entries as terms,
    -- A quarter of a task, so that the tasks come out even.
    least(ceil(left_sizes.entries * right_sizes.entries * 4 / {{ size }}), left_sizes.entries) as pieces
from left_sizes
join right_sizes using (via_key)
