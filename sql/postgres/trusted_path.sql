-- The schemas on the search path, less those in which anyone may create things. One row per schema.
select schema_name
from unnest(current_schemas(false)) with ordinality as path (schema_name, place)
where not has_schema_privilege('public', schema_name, 'create') and schema_name not like 'pg\_%'
order by place
