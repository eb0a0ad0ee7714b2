-- One row per table or view in a DuckDB database.
select schema_name, table_name, 'table' as kind, comment
from duckdb_tables()
where database_name = {{ catalog }}
union all
select schema_name, view_name, 'view' as kind, comment
from duckdb_views()
where database_name = {{ catalog }} and not internal
