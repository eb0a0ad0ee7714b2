{% from 'macros/experiment.sql' import arm %}
-- The users whom an experiment gives this model. One row per user.
select askers.*
from {{ askers }} as askers
where {{ arm(experiment, 'askers.asked_id') }} = {{ model }}
