"""DuckDB: its connection, its files and its plans for the top-k product."""
