-- The stored rows that rows of a source could equal.
select *
from {{ stored }}
{% if loads is defined %}
where timestamp is null and list_contains([{{ commas(loads) }}], load_id)
{% elif span %}
-- DuckDB knows the range of times in each block of rows, so for one day it reads only that day's blocks.
where timestamp between {{ span.earliest }} and {{ span.latest }}
{% if span.some_untimed %}
union all
select *
from {{ stored }}
where timestamp is null
{% endif %}
{% endif %}
