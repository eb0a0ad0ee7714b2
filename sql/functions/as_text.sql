{# An id of any type, as DuckDB lets a caller pass it. #}
cast({{ value }} as {{ text }})
