{% from 'macros/blend.sql' import coarse %}
-- From an item at some stage to what its users took to the target. One row per stage and pair.
-- The unit is the strongest link of a typical item at that stage.
with staged as (
    select nearest.*, mod(node_key, {{ stages | length }}) as stage_key
    from {{ nearest }} as nearest
),

typical as (
    select stage_key, {{ coarse('avg(score)') }} as unit
    from staged
    where staged.rank = 1
    group by stage_key
)

select staged.node_key, staged.item_key, staged.score / typical.unit as weight
from staged
join typical on typical.stage_key = staged.stage_key
