-- When a load last added events, in seconds since 1970. One row.
select max({{ seconds('loaded_at') }}) as latest
from {{ loads }} as loads
where kind = 'events' and loaded > 0
