-- What the lists are like, whether or not they are right. One row.
with own_lengths as (
    select user_key, count(*) as items
    from {{ lists }} as lists
    where not is_fill
    group by user_key
),

lengths as (
    select
        avg(case when items = {{ n }} then {{ 1.0 }} else 0 end) as full_lists,
        avg(case when items < {{ n }} then {{ 1.0 }} else 0 end) as partial_lists,
        avg(case when items < {{ n }} then cast(items as {{ double }}) end) as partial_length,
        cast(sum(reachable_items) as {{ double }}) / sum(test_items) as reachable
    from {{ judged }} as judged
    left join own_lengths on own_lengths.user_key = judged.user_key
),

exposure as (
    select item_key, cast(count(*) as {{ double }}) as times
    from {{ lists }} as lists
    group by item_key
),

spread as (
    select
        count(times) / cast(count(*) as {{ double }}) as coverage,
        sum(case when in_head then times else 0 end) / sum(times) as head_share,
        sum(case when in_head then 0 else times end) / sum(times) as tail_share,
        sum(times * novelty) / sum(times) as novelty
    from {{ catalog }} as catalog
    left join exposure on exposure.item_key = catalog.item_key
)

select lengths.*, spread.*, surprise.surprise
from lengths
cross join spread
cross join {{ surprise }} as surprise
