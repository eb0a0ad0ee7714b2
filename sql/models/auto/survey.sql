-- What decides which signals the data supports, and whether a stored choice still holds. One row.
with totals as (
    select
        count(*) as interactions,
        max(interactions.occasions) as most_occasions,
        -- Whole seconds add up exactly.
        avg(floor(greatest(facts.latest - interactions.time, 0))) / 86400 as mean_age_days,
        count(interactions.time) as timed,
        max(facts.latest) as latest,
        count(case when interactions.time > cast({{ since }} as {{ double }}) then 1 end) as newer
    from {{ interactions }} as interactions
    cross join {{ facts }} as facts
),

catalog as (
    select sum(cast(users as {{ double }}) * users) as user_pairs
    from {{ items }} as items
)

select totals.*, catalog.user_pairs, population.total as users
from totals
cross join catalog
cross join {{ population }} as population
