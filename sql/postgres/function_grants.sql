-- The other roles that may execute a function. One row per role.
select
    case when grantee = 0 then 'public' else cast(cast(grantee as regrole) as text) end as quoted_role,
    is_grantable
from pg_proc
join pg_namespace on pg_namespace.oid = pg_proc.pronamespace
cross join aclexplode(proacl)
where nspname = {{ schema }} and proname = {{ name }} and grantee <> proowner
