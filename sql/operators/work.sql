-- How many terms a product has. One row{{ ' per via' if by_via is defined else '' }}.
with left_sizes as (
    select {{ left.via }} as via_key, count(*) as entries
    from {{ left.relation }} as side
    group by {{ left.via }}
),

right_sizes as (
    select {{ right.via }} as via_key, count(*) as entries
    from {{ right.relation }} as side
    group by {{ right.via }}
),

vias as (
    select
        left_sizes.via_key,
        left_sizes.entries as left_entries,
        cast(left_sizes.entries as {{ double }}) * right_sizes.entries as terms
    from left_sizes
    join right_sizes on right_sizes.via_key = left_sizes.via_key
)

select {{ 'via_key, left_entries, terms' if by_via is defined else 'coalesce(sum(terms), 0) as terms' }}
from vias
