-- The DuckDB database that this connection works in. One row.
select database_name, path, tags['storage_version'] as storage_version
from duckdb_databases()
where database_name = current_database()
