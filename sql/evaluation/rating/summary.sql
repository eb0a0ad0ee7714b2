-- A model's error over all the test ratings. One row.
select
    count(*) as ratings,
    count(distinct user_id) as users,
    count(distinct case when history = 0 then user_id end) as new_users,
    sqrt(avg(squared_error)) as rmse,
    avg(absolute_error) as mae,
    avg(predicted) as predicted
from {{ scores }} as scores
