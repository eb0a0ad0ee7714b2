-- Each node's entries, once for each node that it is to be compared with. One row per pair and entry.
-- DuckDB must make this join first. The other order meets every node that shares an entry.
with paired as {{ 'materialized ' if dialect == 'duckdb' else '' }}(
    select
        nodes.{{ matrix.key }},
        nodes.{{ matrix.inner_key }},
{% if matrix.weight %}
        nodes.{{ matrix.weight }},
{% endif %}
        pairs.similar_key
    from {{ matrix.relation }} as nodes
    join {{ pairs }} as pairs on pairs.{{ matrix.key }} = nodes.{{ matrix.key }}
)

select * from paired
