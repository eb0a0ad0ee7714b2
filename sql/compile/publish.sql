{# Give a result the rows of `new`. The table itself stays, with its readers' views and grants. #}
{% macro publish(result, new, schema, mark) %}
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
    and lower(schema_name) = lower({{ schema }})
    and lower(table_name) = {{ result.name | literal }}
    and comment is distinct from {{ mark }};
create or replace table {{ target }} as select * from {{ new }};
comment on table {{ target }} is {{ mark }};
drop view {{ new }};
{% else %}
create table if not exists {{ target }} as select * from {{ new }} limit 0;
-- With the columns named, this fails on a table that holds something else, and leaves it alone.
{% if dialect == 'bigquery' %}
merge {{ target }}
using {{ new }} on false
when not matched by source then delete
when not matched then insert ({{ result.columns }}) values ({{ result.columns }});
drop table {{ new }};
{% else %}
insert overwrite {{ 'into' if dialect == 'snowflake' else 'table' }} {{ target }} ({{ result.columns }})
select {{ result.columns }} from {{ new }};
drop view {{ new }};
{% endif %}
{% endif %}
{% endmacro %}
