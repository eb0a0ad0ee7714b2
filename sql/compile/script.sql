{% from 'compile/publish.sql' import publish %}
{% macro heading(label, statement) %}
-- {{ label }}
{% for line in statement.comment %}
-- {{ line }}
{% endfor %}
{% endmacro %}
{% set has_transaction = dialect in ['duckdb', 'postgres'] %}
-- {{ title }}, written by `sqlrec compile --dialect {{ dialect }}`.
-- It replaces the rows of {{ results | map(attribute='name') | join(', ') }}{{ ', in one transaction' if has_transaction else '' }}.
--
-- Settings:
{% for line in settings %}
--   {{ line }}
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
{% else %}
create schema if not exists {{ place }};
{% endif %}
{% for step in steps %}


{{ heading('Step ' ~ loop.index ~ ' of ' ~ loop.length, step) -}}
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


{{ heading('Result: ' ~ result.name, result) -}}
{% if dialect == 'bigquery' %}
create temporary table sqlrec_new_{{ result.name }} as
{% elif dialect == 'snowflake' %}
create or replace temporary view {{ place }}.sqlrec_new_{{ result.name }} as
{% else %}
create {{ 'or replace ' if dialect == 'spark' else '' }}temporary view sqlrec_new_{{ result.name }} as
{% endif %}
{{ result.select }};

{{ publish(result, (place ~ '.' if dialect == 'snowflake' else '') ~ 'sqlrec_new_' ~ result.name, place, parts, mark) -}}
{% endfor %}


-- Tidy up.
{% for step in steps | reverse %}
drop {{ step.kind }} {{ step.relation }};
{% endfor %}
{% if has_transaction %}

commit;
{% endif %}
