-- The size of the largest weight, which sets the grid that sums are rounded to. One row.
select cast(coalesce(max(abs({{ weight }})), 1) as {{ double }}) as largest
from {{ relation }} as weights{{ ' where rank = 1' if ranked else '' }}
