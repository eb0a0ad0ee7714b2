{% from 'macros/recency.sql' import faded, latest_first %}
{% set steps_back %}dense_rank() {{ latest_first('history.time') }} - 1{% endset %}
-- Histories in which each step back counts for less. One row per user and item.
select
    user_key,
    item_key,
    weight * {{ faded(decay, steps_back) }} as weight
from {{ history }} as history
