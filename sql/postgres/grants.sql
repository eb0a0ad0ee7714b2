-- What other roles may do with a table or view. One row per role and privilege.
select
    privilege_type as privilege,
    case when grantee = 0 then 'public' else cast(cast(grantee as regrole) as text) end as quoted_role,
    is_grantable
from pg_class
join pg_namespace on pg_namespace.oid = pg_class.relnamespace
cross join aclexplode(relacl)
where nspname = {{ schema }} and relname = {{ name }} and grantee <> relowner
