{% from 'macros/experiment.sql' import arm %}
select {{ arm(experiment, user) }} as arm
