-- The rows whose {{ key }} is wanted.
select entries.*
from {{ relation }} as entries
where exists (select 1 from {{ wanted }} as wanted where wanted.{{ key }} = entries.{{ key }})
