-- One row per table or view in a schema.
select
    relname as name,
    case when relkind = 'v' then 'view' else 'table' end as kind,
    coalesce(obj_description(pg_class.oid, 'pg_class'), '') as comment
from pg_class
join pg_namespace on pg_namespace.oid = pg_class.relnamespace
where nspname = {{ schema }} and relkind in ('r', 'v', 'm', 'p', 'f')
