{% set time = column | identifier %}
-- The range of a numeric time column, or of the texts in it that do not start as ISO 8601 does. One row.
{% if is_number %}
select min({{ time }}) as low, max({{ time }}) as high
from {{ relation }} as sqlrec_input
{% else %}
select min(written) as low, max(written) as high
from (select cast({{ time }} as {{ text }}) as written from {{ relation }} as sqlrec_input) as times
where written <> '' and written not like '____-__-__%'
{% endif %}
