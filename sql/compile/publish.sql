{# Give a result the rows of `new`. The table itself stays, with its readers' views and grants. #}
{% macro publish(result, new, place, parts, mark) %}
{% set target = result.relation %}
{% set clash = ('The table ' ~ target ~ ' was not made by sqlrec, so it is left alone. Compile with another --schema.') | literal %}
{% if dialect == 'postgres' %}
do $sqlrec$
declare
    existing regclass := to_regclass({{ target | literal }});
begin
    if existing is not null and not starts_with(coalesce(obj_description(existing, 'pg_class'), ''), {{ mark }}) then
        raise exception '%', {{ clash }};
    end if;
    -- `sqlrec build` may have left a view of this name.
    if (select relkind from pg_class where oid = existing) = 'v' then
        drop view {{ target }};
        existing := null;
    end if;
    if existing is null then
        create table {{ target }} as select * from {{ new }} limit 0;
        comment on table {{ target }} is {{ mark }};
    end if;
end
$sqlrec$;
-- Readers pass this lock. A second run of the script waits at it.
lock table {{ target }} in exclusive mode;
delete from {{ target }};
insert into {{ target }} ({{ result.columns }})
select {{ result.columns }} from {{ new }};
drop view {{ new }};
{% elif dialect == 'duckdb' %}
select error({{ clash }}) as clash
from duckdb_tables()
where database_name = current_database()
    and lower(schema_name) = lower({{ parts[0] }})
    and lower(table_name) = {{ result.name | literal }}
    and comment is distinct from {{ mark }};
create or replace table {{ target }} as select * from {{ new }};
comment on table {{ target }} is {{ mark }};
drop view {{ new }};
{% elif dialect == 'spark' %}
{% set stored = place ~ '.sqlrec_script_' ~ result.name %}
-- Spark SQL cannot read a table's comment. So the rows go to a table with sqlrec's own name, and the
-- result is a view of it, made only if its name is free. Anything else of that name stops the script.
create table if not exists {{ stored }} as select * from {{ new }} limit 0;
insert overwrite table {{ stored }} ({{ result.columns }})
select {{ result.columns }} from {{ new }};
create view if not exists {{ target }} comment {{ mark }} as select * from {{ stored }};
declare or replace variable sqlrec_clash string;
set variable sqlrec_clash = (
    select raise_error({{ clash }})
    from (select sum(hash(*)) as checksum from {{ target }}) as shown
    cross join (select sum(hash(*)) as checksum from {{ stored }}) as written
    where shown.checksum is distinct from written.checksum
);
drop view {{ new }};
{% elif dialect == 'snowflake' %}
-- No message is a number, so this fails, and shows it, if the table is someone else's.
select to_number({{ clash }} || ' Its owner is ' || coalesce(table_owner, 'unknown')) as clash
from {{ (parts[:-1] + ['information_schema', 'tables']) | map('identifier') | join('.') }}
where table_schema = {{ (parts[-1] | identifier)[1:-1] | replace('""', '"') | literal }}
    and table_name = {{ result.name | upper | literal }}
    and comment is distinct from {{ mark }};
create table if not exists {{ target }} comment = {{ mark }} as select * from {{ new }} limit 0;
insert overwrite into {{ target }} ({{ result.columns }})
select {{ result.columns }} from {{ new }};
drop view {{ new }};
{% else %}
select error({{ clash }}) as clash
from {{ place }}.INFORMATION_SCHEMA.TABLES
where table_name = {{ result.name | literal }}
    and table_name not in (
        select table_name
        from {{ place }}.INFORMATION_SCHEMA.TABLE_OPTIONS
        where option_name = 'description' and trim(option_value, '"') = {{ mark }}
    );
create table if not exists {{ target }} options (description = {{ mark }}) as select * from {{ new }} limit 0;
merge {{ target }}
using {{ new }} on false
when not matched by source then delete
when not matched then insert ({{ result.columns }}) values ({{ result.columns }});
drop table {{ new }};
{% endif %}
{% endmacro %}
