-- One side of a product, with each heavy inner key split into pieces that different tasks can join.
-- A left entry goes to one piece, and a right entry is copied to all. One row per entry and piece.
select /*+ repartition({{ tasks }}, piece_key) */
    {{ matrix.key }},
{% if matrix.weight %}
    {{ matrix.weight }},
{% endif %}
    piece * 4294967296 + inner_key as piece_key
from (
    select
        entries.{{ matrix.key }},
{% if matrix.weight %}
        entries.{{ matrix.weight }},
{% endif %}
        entries.{{ matrix.inner_key }} as inner_key,
{% if copied %}
        explode(sequence(0, coalesce(heavy.pieces, 1) - 1)) as piece
{% else %}
        pmod(hash(entries.{{ matrix.key }}), coalesce(heavy.pieces, 1)) as piece
{% endif %}
    from {{ matrix.relation }} as entries
    left join {{ pieces }} as heavy
        on heavy.inner_key = entries.{{ matrix.inner_key }}
) as placed
