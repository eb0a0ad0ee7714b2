-- One row: how many cells of these columns are more than a yes or a no, how many are no number, and the largest.
select
    count_if(text not in ({{ commas(marks) }})) as others,
    count_if(text not in ({{ commas(marks) }}) and number is null) as words,
    max(number) as most
from (
    select text, try_cast(replace(text, ',', '.') as double) as number
    from (
        select lower(trim(unnest([{% for position in positions %}cast(c{{ position }} as varchar), {% endfor %}'']))) as text
        from {{ rows }}
    )
)
