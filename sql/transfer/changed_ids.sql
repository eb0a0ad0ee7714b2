-- How many ids would be spelled otherwise as `type`. It fails if one cannot have that type. One row.
select count(*) as changed
from {{ relation }} as staged
where cast(cast({{ name | identifier }} as {{ type }}) as text) <> {{ name | identifier }}
