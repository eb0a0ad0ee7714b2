-- The ratings that could bear on each pair: {{ "its user's" if by.node == 'item_key' else "its item's" }}. One row per pair and rating.
-- DuckDB must make this join first. The other order meets every rating of every neighbour.
with asked as {{ 'materialized ' if dialect == 'duckdb' else '' }}(
    select
        pairs.{{ by.node }} as node_key,
        ratings.{{ by.other }},
        ratings.{{ by.peer }} as similar_key,
        ratings.{{ value }} as value,
        ratings.liked
    from {{ pairs }} as pairs
    join {{ ratings }} as ratings on ratings.{{ by.other }} = pairs.{{ by.other }}
)

select * from asked
