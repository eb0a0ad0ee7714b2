-- One row: the size of the times that are numbers, and what the dates in digits show about their order.
{% import "ingest/cells.sql" as read %}
with texts as (
    select {{ read.value_text(read.raw(cell), rules) }} as text
    from {{ source }}
),

split as (
    select
        text,
        case when isfinite(try_cast(text as double)) then try_cast(text as double) end as number,
        regexp_extract(text, '^(?:[A-Za-z]+[., ]+)?(\d\d?)[ ./-]+(\d\d?)[ ./-]+(\d+)', ['a', 'b', 'c']) as parts,
        try_cast(parts['a'] as integer) as first,
        try_cast(parts['b'] as integer) as second,
        try_cast(parts['c'] as integer) as third
    from texts
    where text is not null
)

select
    count(number) as numbers,
    count(*) - count(number) as others,
    quantile_disc(number, 0.5) as median,
    min(number) as least,
    max(number) as most,
    count(*) filter (where first > 12 and second <= 12) as day_first,
    count(*) filter (where second > 12 and first <= 12) as month_first,
    -- In 26-03-04 every part could be the year. It is the last only if that varies less than the first.
    max(third) <= 31 and max(second) <= 12 and max(first) - min(first) <= max(third) - min(third) as year_may_be_first,
    min(text) filter (where first is not null) as example
from split
