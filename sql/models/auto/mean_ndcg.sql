{% from 'macros/exact.sql' import on_grid %}
-- How good some lists are on validation. One row.
select sum({{ on_grid('ndcg') }}) / count(*) as ndcg
from ({{ accuracy }}) as accuracy
