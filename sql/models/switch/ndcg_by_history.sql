{% from 'macros/exact.sql' import on_grid %}
-- What a member's lists gain on validation. One row per length of history.
select history, sum({{ on_grid('ndcg') }}) as ndcg
from ({{ accuracy }}) as accuracy
group by history
