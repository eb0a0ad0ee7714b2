{% from 'macros/experiment.sql' import arm %}
-- How the experiment splits the users. One row per arm.
select arm, count(*) as users
from (select {{ arm(experiment, 'users.user_id') }} as arm from {{ users }} as users) as assigned
group by arm
order by arm
