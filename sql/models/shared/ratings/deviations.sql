-- The ratings, with how far each is from what was expected. One row per user and item.
select
    ratings.*,
    -- Rounding error must not pass for variance.
    case when abs(rating - expected) > 1e-9 then rating - expected else 0 end as deviation
from {{ ratings }} as ratings
