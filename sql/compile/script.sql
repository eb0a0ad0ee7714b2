{% from 'compile/publish.sql' import publish, refuse_theirs %}
{% macro heading(statement, number=none) %}
{% for line in statement.comment %}
-- {% if loop.first %}{% if number %}{{ number }}.{% else %}Result:{% endif %} {% endif %}{{ line }}
{% endfor %}
{% endmacro %}
{% set has_transaction = dialect in ['duckdb', 'postgres'] %}
-- {{ title }}, written by `sqlrec compile --dialect {{ dialect }}`.
-- It replaces the rows of {{ commas(results | map(attribute='name')) }}{{ ', in one transaction' if has_transaction else '' }}. The settings are:
{% for line in settings %}
--   {{ line }}
{% endfor %}
{% for line in caveat %}
-- {{ line }}
{% endfor %}
{% if has_transaction %}
begin;
{% endif %}
{% if dialect == 'postgres' %}
set local standard_conforming_strings = on;
set local jit = off;
set local work_mem = '128MB';

-- `if not exists` would need the right to create schemas, even where this one is there.
do $sqlrec$
begin
    if to_regnamespace({{ place | literal }}) is null then
        create schema {{ place }};
    end if;
end
$sqlrec$;
{% elif dialect == 'snowflake' %}

-- `if not exists` would need the right to create schemas, even where this one is there.
-- A new schema becomes the session's own, so go back to the one where your tables are looked for.
execute immediate $$
declare
    home varchar default '"' || replace(current_database(), '"', '""') || '"."' || replace(current_schema(), '"', '""') || '"';
    schemas_found integer;
begin
    select count(*) into :schemas_found from {{ information_schema }}.schemata where schema_name = {{ schema }};
    if (schemas_found = 0) then
        create schema {{ place }};
        if (home is not null) then
            use schema identifier(:home);
        end if;
    end if;
end;
$$;
{% else %}
create schema if not exists {{ place }};
{% endif %}
{{ refuse_theirs(results, place, schema, information_schema, mark) -}}
{% for step in steps %}

{{ heading(step, loop.index) -}}
{% if dialect == 'spark' and step.kind == 'table' %}
drop table if exists {{ step.relation }};
create table {{ step.relation }} as
{% else %}
create {{ 'or replace ' if dialect in ['spark', 'snowflake'] else '' }}temporary {{ step.kind }} {{ step.relation }} as
{% endif %}
{{ step.select }};
{% if dialect == 'postgres' and step.kind == 'table' %}
analyze {{ step.relation }};
{% endif %}
{% endfor %}
{% for result in results %}

{{ heading(result) -}}
{{ publish(result, place, mark) -}}
{% endfor %}

-- Tidy up.
{% for step in steps | reverse %}
drop {{ step.kind }} {{ step.relation }};
{% endfor %}
{% if has_transaction %}
commit;
{% endif %}
