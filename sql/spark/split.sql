-- One side of a product, with each heavy via split into pieces that different tasks can join.
-- A left entry goes to one piece, and a right entry is copied to all. One row per entry and piece.
select /*+ repartition({{ tasks }}, piece_key) */
    {{ side.key }},
{% if side.weight %}
    {{ side.weight }},
{% endif %}
    piece * 4294967296 + via_key as piece_key
from (
    select
        entries.{{ side.key }},
{% if side.weight %}
        entries.{{ side.weight }},
{% endif %}
        entries.{{ side.via }} as via_key,
{% if copied %}
        explode(sequence(0, coalesce(heavy.pieces, 1) - 1)) as piece
{% else %}
        pmod(hash(entries.{{ side.key }}), coalesce(heavy.pieces, 1)) as piece
{% endif %}
    from {{ side.relation }} as entries
    left join {{ pieces }} as heavy
        on heavy.via_key = entries.{{ side.via }}
) as placed
