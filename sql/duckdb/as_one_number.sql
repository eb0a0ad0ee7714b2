-- Each pair of keys as one number, which sorts as the pair does.
select cast({{ first }} as bigint) * 4294967296 + {{ second }} as pair
from {{ pairs }} as pairs
