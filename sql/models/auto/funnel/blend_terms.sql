{% from 'macros/funnel.sql' import is_funnel %}
-- The terms that flow through the blend's own inner keys. One row per user, item and inner key.
select terms.*
from {{ terms }} as terms
where not {{ is_funnel('because_key') }}
