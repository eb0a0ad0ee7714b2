-- How many terms a product has. One row.
with left_sizes as (
    select {{ left.via }} as via_key, count(*) as entries
    from {{ left.relation }} as side
    group by {{ left.via }}
),

right_sizes as (
    select {{ right.via }} as via_key, count(*) as entries
    from {{ right.relation }} as side
    group by {{ right.via }}
)

select coalesce(sum(cast(left_sizes.entries as {{ double }}) * right_sizes.entries), 0) as terms
from left_sizes
join right_sizes on right_sizes.via_key = left_sizes.via_key
