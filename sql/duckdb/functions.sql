-- The functions in a schema. One row per function.
select lower(function_name) as name, coalesce(comment, '') as comment
from duckdb_functions()
where database_name = {{ catalog }} and lower(schema_name) = lower({{ schema }}) and not internal
