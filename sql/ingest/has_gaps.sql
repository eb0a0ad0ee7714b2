-- One row if a basket has this value on some of its lines only.
select 1 as found
from {{ rows }} as filled
where filled.{{ column }} is not null
    and basket_id in (select basket_id from {{ rows }} as bare where bare.{{ column }} is null)
limit 1
