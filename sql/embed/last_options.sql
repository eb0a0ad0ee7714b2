-- What the stored vectors were made with. One row.
select model, named_columns
from {{ stored }} as stored
limit 1
