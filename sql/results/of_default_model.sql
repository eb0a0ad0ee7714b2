-- The default model's part of a result.
select *
from {{ every }} as every_model
where model = (select model from {{ default }} as default_model)
