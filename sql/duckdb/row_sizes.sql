-- How many entries each row of a matrix has. One row per key.
select {{ matrix.key }} as row_key, count(*) as entries
from {{ matrix.relation }} as matrix
group by {{ matrix.key }}
