-- DuckDB only. The names in a schema that hold rows of their own, as views do not.
select table_name
from duckdb_tables()
where database_name = {{ catalog }} and lower(schema_name) = lower({{ schema }})
