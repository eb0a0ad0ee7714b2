{% from 'macros/exact.sql' import on_grid, rounded %}
-- Each user's taste as a vector of length 1. One row per user and term.
with peaks as (
    select user_key, score as peak
    from {{ totals }} as totals
    where rank = 1
),

lengths as (
    select
        totals.user_key,
        peaks.peak * sqrt(sum({{ on_grid('(totals.score / peaks.peak) * (totals.score / peaks.peak)') }})) as length
    from {{ totals }} as totals
    join peaks on peaks.user_key = totals.user_key
    group by totals.user_key, peaks.peak
)

select
    totals.user_key,
    totals.term_key,
    lengths.length,
    {{ rounded('(totals.score / lengths.length)') }} as weight
from {{ totals }} as totals
join lengths on lengths.user_key = totals.user_key
