-- A file of the user's own model.
select *
from (
{{ select }}
) as own
