-- How many transactions an itemset needs. One row.
{% if min_support is none %}
select {{ min_count }} as min_count
{% else %}
with guess as (
    select
        cast(greatest(total, 1) as {{ double }}) as total,
        cast(ceil({{ min_support }} * total) as bigint) as needed
    from {{ population }} as population
)

-- 0.07 * 100 is just over 7 in binary, but 7 / 100 is 0.07. So division has the last word.
select
    case
        when (needed - 1) / total >= {{ min_support }} then needed - 1
        when needed / total >= {{ min_support }} then needed
        else needed + 1
    end as min_count
from guess
{% endif %}
