-- Each node's entries, once for each node that it is to be compared with. One row per pair and entry.
-- DuckDB must make this join first. The other order meets every node that shares an entry.
with paired as {{ 'materialized ' if dialect == 'duckdb' else '' }}(
    select
        nodes.{{ side.key }},
        nodes.{{ side.via }},
{% if side.weight %}
        nodes.{{ side.weight }},
{% endif %}
        pairs.similar_key
    from {{ side.relation }} as nodes
    join {{ pairs }} as pairs on pairs.{{ side.key }} = nodes.{{ side.key }}
)

select * from paired
