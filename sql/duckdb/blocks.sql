-- Split the rows of a product into ranges of about {{ size }} terms. One row per range.
with right_sizes as (
    select {{ right.inner_key }} as inner_key, count(*) as entries
    from {{ right.relation }} as matrix
    group by {{ right.inner_key }}
),

row_terms as (
    select left_side.{{ left.key }} as row_key, coalesce(sum(right_sizes.entries), 0) + {{ row_cost }} as terms
    from {{ left.relation }} as left_side
    left join right_sizes on right_sizes.inner_key = left_side.{{ left.inner_key }}
    group by left_side.{{ left.key }}
),

placed as (
    select
        row_key,
        terms,
        floor(sum(terms) over (order by row_key rows unbounded preceding) / {{ size }}) as block
    from row_terms
)

select min(row_key) as first_key, max(row_key) as last_key, sum(terms) as terms
from placed
group by block
order by block
