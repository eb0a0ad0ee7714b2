-- DuckDB only. PostgreSQL's CSV as Parquet, so that columns keep their types.
copy (
    select *
    from read_csv(
        {{ csv }},
        auto_detect = false, header = false, hive_partitioning = false,
        delim = ',', quote = '"', escape = '"', new_line = '\n', allow_quoted_nulls = false,
        max_line_size = 20000000,
        columns = { {% for name, type in types.items() %}{{ name }}: {{ type }}{{ '' if loop.last else ', ' }}{% endfor %} }
    )
) to {{ parquet }} (format parquet)
