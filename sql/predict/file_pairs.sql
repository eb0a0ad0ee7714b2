-- The pairs of a file, in its order. For DuckDB alone. One row per line.
select row_number() over () as line, user_id, item_id
from {{ events }} as events
where user_id is not null
