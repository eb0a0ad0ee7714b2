-- Every model's lists. A reason names something in a history, so it is left empty. One row per model, user and rank.
select model, user_id, rank, item_id, score, source, arm, cast(null as {{ text }}) as reason
from {{ lists }} as lists
