-- Each item's vector, scaled to length 1. One row per item and dimension. For DuckDB.
with measured as (
    select
        items.item_key,
        cast(vectors.{{ vectors.column | identifier }} as double[]) as numbers,
        sqrt(list_sum([number * number for number in numbers])) as length
    from {{ vectors.relation }} as vectors
    join {{ items }} as items on items.item_id = vectors.item_id
)

select
    item_key,
    cast(generate_subscripts(numbers, 1) as integer) as factor,
    unnest(numbers) / length as weight
from measured
-- A vector of zeros has no direction, and neither has one that holds NaN.
where length > 0 and isfinite(length)
