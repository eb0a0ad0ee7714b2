-- DuckDB only. One table of a published copy.
create table {{ table }} as
{{ select }}
;
comment on table {{ table }} is {{ mark }}
