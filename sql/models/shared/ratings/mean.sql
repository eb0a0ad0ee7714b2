{% from 'macros/exact.sql' import on_grid %}
-- The mean of all ratings. One row.
select sum({{ on_grid('rating') }}) / nullif(count(*), 0) as mean
from {{ ratings }} as ratings
