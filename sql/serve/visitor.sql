-- Someone whom the database does not know, under the id that they gave. One row.
select 0 as user_key, asked_id as user_id, asked_id, line
from {{ asker }} as asker
