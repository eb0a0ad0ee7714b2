-- One row: the size of the times that are numbers, and what the dates in digits show about their order.
{% from "macros/epoch.sql" import epoch_microseconds %}
{% import "ingest/cells.sql" as read %}
with cells as (
    select
        {{ read.raw(cell) }} as written,
        case when isfinite(try_cast(written as double)) then try_cast(written as double) end as number
    from {{ source }}
),

numbers as (
    select
        count(number) as numbers,
        quantile_disc(number, 0.5) as median,
        min(number) as least,
        max(number) as most
    from cells
),

-- One time stands for all in its hour, since taking text apart is slow.
hours as (
    select
        {{ read.value_text('min(written)', rules) }} as text,
        count(*) as total
    from cells
    where number is null
    group by split_part(written, ':', 1)
),

dates as (
    select
        text,
        total,
        regexp_extract(text, '^(?:[A-Za-z]+[., ]+)?(\d\d?)[ ./-]+(\d\d?)[ ./-]+(\d+)', ['a', 'b', 'c']) as parts,
        try_cast(parts['a'] as integer) as first,
        try_cast(parts['b'] as integer) as second,
        try_cast(parts['c'] as integer) as third
    from hours
    where text is not null
),

evidence as (
    select
        coalesce(sum(total), 0) as others,
        sum(if(first > 12 and second <= 12, total, 0)) as day_first,
        sum(if(second > 12 and first <= 12, total, 0)) as month_first,
        -- In 26-03-04 the year could be at either end. It is taken for last only if that end varies less.
        max(third) <= 31 and max(second) <= 12 and max(first) - min(first) <= max(third) - min(third)
            as year_may_be_first,
        min(text) filter (where first is not null) as example
    from dates
)

select *, {{ epoch_microseconds('median') }} / greatest(abs(median), 1) as median_unit
from numbers, evidence
