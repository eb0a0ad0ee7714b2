{% from 'macros/forgotten.sql' import is_forgotten %}
-- The events or links that name no forgotten user.
select everyone.*
from {{ relation }} as everyone
where true
{% for column in columns %}
    and not coalesce({{ is_forgotten(forgotten, column | identifier) }}, false)
{% endfor %}
