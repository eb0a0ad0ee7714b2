-- Rows that no model gave, and so score 0. One row per list and rank.
select {{ top_k.row }}, {{ top_k.col }}, rank, {{ 0.0 }} as score, cast({{ source }} as {{ text }}) as source
from {{ lists }} as lists
