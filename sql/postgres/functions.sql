-- The functions in a schema. One row per function.
select proname as name, coalesce(obj_description(pg_proc.oid, 'pg_proc'), '') as comment
from pg_proc
join pg_namespace on pg_namespace.oid = pg_proc.pronamespace
where nspname = {{ schema }}
