-- How many terms a product has. One row{{ ' per inner_key' if by_inner_key is defined else '' }}.
with left_sizes as (
    select {{ left.inner_key }} as inner_key, count(*) as entries
    from {{ left.relation }} as matrix
    group by {{ left.inner_key }}
),

right_sizes as (
    select {{ right.inner_key }} as inner_key, count(*) as entries
    from {{ right.relation }} as matrix
    group by {{ right.inner_key }}
),

inner_keys as (
    select
        left_sizes.inner_key,
        left_sizes.entries as left_entries,
        cast(left_sizes.entries as {{ double }}) * right_sizes.entries as terms
    from left_sizes
    join right_sizes on right_sizes.inner_key = left_sizes.inner_key
)

select {{ 'inner_key, left_entries, terms' if by_inner_key is defined else 'coalesce(sum(terms), 0) as terms' }}
from inner_keys
