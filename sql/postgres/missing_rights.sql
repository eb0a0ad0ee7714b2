-- The statements that would give this role what it lacks to work here. One row per statement.
with place as (
    select
        quote_ident(current_user) as role,
        quote_ident(current_database()) as database,
        quote_ident({{ schema }}) as schema,
        (select oid from pg_namespace where nspname = {{ schema }}) as schema_oid
)

select 'grant temporary on database ' || database || ' to ' || role as statement
from place
where not has_database_privilege(current_database(), 'temporary')
{% if publishes %}
union all
select 'create schema ' || schema || ' authorization ' || role
from place
where schema_oid is null and not has_database_privilege(current_database(), 'create')
union all
select 'grant usage, create on schema ' || schema || ' to ' || role
from place
where not has_schema_privilege(schema_oid, 'usage')
    or not has_schema_privilege(schema_oid, 'create')
        and not exists (select 1 from pg_class where relnamespace = schema_oid and relname = {{ table }})
union all
select 'grant ' || cast(cast(relowner as regrole) as text) || ' to ' || role
from place
join pg_class on relnamespace = schema_oid and relname = {{ table }}
where not has_table_privilege(pg_class.oid, 'delete')
{% endif %}
