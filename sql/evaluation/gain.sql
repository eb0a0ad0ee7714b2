-- How much higher `value` is in one table than in another, user by user. One row.
-- A user's rows, in any fold, are not independent, so the standard error treats each user as one cluster.
with first_totals as (
    select user_id, sum({{ value | identifier }}) as total, count(*) as cases
    from {{ first }} as scores
    group by user_id
),

second_totals as (
    select user_id, sum({{ value | identifier }}) as total
    from {{ second }} as scores
    group by user_id
),

differences as (
    select first_totals.cases, first_totals.total - second_totals.total as difference
    from first_totals
    join second_totals on second_totals.user_id = first_totals.user_id
),

overall as (
    select
        cast(count(*) as {{ double }}) as users,
        sum(cases) as cases,
        sum(difference) / sum(cases) as gain
    from differences
)

select
    overall.users,
    overall.gain,
    sqrt(
        sum(pow(difference - overall.gain * differences.cases, 2)) * overall.users / nullif(overall.users - 1, 0)
    ) / overall.cases as standard_error
from differences
cross join overall
group by overall.users, overall.cases, overall.gain
