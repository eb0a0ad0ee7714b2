-- DuckDB's copy of one of the journal's tables, for this connection alone. Gives its last position.
create temp table if not exists {{ table }} (
    position bigint{% for name, type in columns | items %},
    {{ name | identifier }} {{ {'text': text, 'number': double, 'whole': 'integer'}[type] }}{% endfor %}

);

select coalesce(max(position), 0) from {{ table }}
