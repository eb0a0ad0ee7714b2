-- The rows whose {{ key }} is wanted.
select entries.*
from {{ relation }} as entries
{% if dialect == 'sqlite' %}
{# With `exists`, SQLite would read every row. #}
where entries.{{ key }} in (select {{ key }} from {{ wanted }} as wanted)
{% else %}
where exists (select 1 from {{ wanted }} as wanted where wanted.{{ key }} = entries.{{ key }})
{% endif %}
