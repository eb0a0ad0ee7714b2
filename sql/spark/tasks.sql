-- How many tasks a product needs. One row.
select ceil(coalesce(sum(terms), 0) / {{ size }}) as tasks
from (
{{ work }}
) as work
