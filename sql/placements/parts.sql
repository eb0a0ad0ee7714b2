-- Which pass ranks each segment. A large one has a pass to itself, and small ones fill passes in turn.
-- One row per segment.
with sizes as (
    select segment, count(*) * {{ items }} as pairs
    from {{ segments }} as segments
    group by segment
)

select segment, pairs, cast(-1 - segment as bigint) as part
from sizes
where pairs >= {{ large }}
union all
select segment, pairs, cast(floor(sum(pairs) over (order by segment) / {{ at_once }}) as bigint)
from sizes
where pairs < {{ large }}
