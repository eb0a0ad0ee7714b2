{% from 'macros/experiment.sql' import arm %}
-- What a function gives: the list of the user's arm, or else of the default model. One row per rank.
select listed.model, listed.rank, listed.item_id, listed.title, listed.score, listed.source, request.arm
-- DuckDB checks a macro only up to its first parameter. A backup restores macros before the views that they read.
from (select {{ n }} as n, {{ arm(experiment, user) }} as arm) as request
cross join {{ lists }} as listed
where listed.rank <= request.n
{% if experiment %}
    and listed.model = {{ arm(experiment, user) }}
{% endif %}
order by listed.rank
