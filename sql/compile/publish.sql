{# Stop before any work if a result's name is taken by a table that sqlrec did not make. Spark can only tell later. #}
{% macro refuse_theirs(results, place, schema, information_schema, mark) %}
{% set names = commas(results | map(attribute='listed_as')) %}
{% set clash %}'The table ' || table_name || ' was not made by sqlrec, so it is left alone. Compile with another --schema.'{% endset %}
{% if dialect == 'duckdb' %}

select error({{ clash }})
from duckdb_tables()
where database_name = current_database() and lower(schema_name) = lower({{ schema }})
    and lower(table_name) in ({{ names }}) and comment is distinct from {{ mark }};
{% elif dialect == 'postgres' %}

do $sqlrec$
declare
    table_name text;
begin
    for table_name in
        select relname from pg_class
        where relnamespace = to_regnamespace({{ place | literal }}) and relname in ({{ names }})
            and not starts_with(coalesce(obj_description(oid, 'pg_class'), ''), {{ mark }})
    loop
        raise exception '%', {{ clash }};
    end loop;
end
$sqlrec$;
{% elif dialect == 'snowflake' %}

-- No message is a number, so this fails, and shows it, if a table is someone else's.
select to_number({{ clash }}) as clash
from {{ information_schema }}.tables
where table_schema = {{ schema }} and table_name in ({{ names }}) and comment is distinct from {{ mark }};
{% elif dialect == 'bigquery' %}

select error({{ clash }}) as clash
from {{ place }}.INFORMATION_SCHEMA.TABLES
where table_name in ({{ names }})
    and table_name not in (
        select table_name
        from {{ place }}.INFORMATION_SCHEMA.TABLE_OPTIONS
        where option_name = 'description' and trim(option_value, '"') = {{ mark }}
    );
{% endif %}
{% endmacro %}

{# Give a result its new rows. The table itself stays, with its readers' views and grants. #}
{% macro publish(result, place, mark) %}
{% set target, new, columns = result.relation, result.new, commas(result.columns) %}
{% if dialect == 'duckdb' %}
create or replace table {{ target }} as
{{ result.select }};
comment on table {{ target }} is {{ mark }};
{% elif dialect == 'postgres' %}
create temporary view {{ new }} as
{{ result.select }};

do $sqlrec$
begin
    -- `sqlrec build` may have left a view of this name.
    if (select relkind from pg_class where oid = to_regclass({{ target | literal }})) = 'v' then
        drop view {{ target }};
    end if;
    if to_regclass({{ target | literal }}) is null then
        create table {{ target }} as select * from {{ new }} limit 0;
        comment on table {{ target }} is {{ mark }};
        -- A publication of all tables refuses to delete from one that has no key, unless it has this.
        alter table {{ target }} replica identity full;
    end if;
end
$sqlrec$;
-- Readers pass this lock. A second run of the script waits at it.
lock table {{ target }} in exclusive mode;
delete from {{ target }};
insert into {{ target }} ({{ columns }})
select {{ columns }} from {{ new }};
drop view {{ new }};
{% elif dialect == 'spark' %}
{% set stored %}{{ place }}.sqlrec_script_{{ result.name }}{% endset %}
create or replace temporary view {{ new }} as
{{ result.select }};

-- Spark SQL cannot read a table's comment. So the rows go to a table with sqlrec's own name, and the
-- result is a view of it, made only if its name is free. Anything else of that name stops the script.
create table if not exists {{ stored }} as select * from {{ new }} limit 0;
insert overwrite table {{ stored }} ({{ columns }})
select {{ columns }} from {{ new }};
create view if not exists {{ target }} comment {{ mark }} as select * from {{ stored }};
declare or replace variable sqlrec_clash string;
set variable sqlrec_clash = (
    select raise_error({{ result.clash }})
    from (select sum(hash(*)) as checksum from {{ target }}) as shown
    cross join (select sum(hash(*)) as checksum from {{ stored }}) as written
    where shown.checksum is distinct from written.checksum
);
drop view {{ new }};
{% elif dialect == 'snowflake' %}
create or replace temporary table {{ new }} as
{{ result.select }};

create table if not exists {{ target }} comment = {{ mark }} as select * from {{ new }} limit 0;
insert overwrite into {{ target }} ({{ columns }})
select {{ columns }} from {{ new }};
drop table {{ new }};
{% else %}
create temporary table {{ new }} as
{{ result.select }};

create table if not exists {{ target }} options (description = {{ mark }}) as select * from {{ new }} limit 0;
merge {{ target }}
using {{ new }} on false
when not matched by source then delete
when not matched then insert ({{ columns }}) values ({{ columns }});
drop table {{ new }};
{% endif %}
{% endmacro %}
