{% set types = {'text': text, 'double': double, 'integer': 'integer', 'timestamp': 'timestamp'} %}
-- An `evaluations` table from an earlier release, with the columns that it lacks, and new rows.
-- One row per model and run.
select
    stored.*,
{% for name, type in missing.items() %}
    cast(null as {{ types[type] }}) as {{ name | identifier }}{{ '' if loop.last else ',' }}
{% endfor %}
from {{ stored }} as stored
union all
{{ rows }}
