-- Whether the schema exists. One row.
select count(*) > 0 as found from pg_namespace where nspname = {{ schema }}
