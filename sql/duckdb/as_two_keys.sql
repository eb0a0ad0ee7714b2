-- The reverse of as_one_number.sql.
select
    cast(pair >> 32 as integer) as {{ first }},
    cast(pair & 4294967295 as integer) as {{ second }}
from {{ pairs }} as pairs
