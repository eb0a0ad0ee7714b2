{% set row, col = top_k.row, top_k.col %}
-- The candidates for the slots: new items, less those that rank above the first slot anyway.
-- One row per list and rank.
select {{ row }}, {{ col }}, rank, score, cast('new' as {{ text }}) as source
from {{ new_lists }} as new_lists
where not exists (
    select 1
    from {{ lists }} as lists
    where lists.{{ row }} = new_lists.{{ row }} and lists.{{ col }} = new_lists.{{ col }} and lists.rank < {{ before }}
)
