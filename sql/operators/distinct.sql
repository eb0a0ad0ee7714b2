-- One row per pair.
select distinct {{ first }}, {{ second }}
from {{ pairs }} as pairs
