-- sqlrec cannot see inside the user's own scores, so each has one cause. One row per user and item.
select
    pairs.user_key,
    pairs.item_key,
    cast('model' as {{ text }}) as kind,
    cast(null as integer) as because_key,
    cast({{ name }} as {{ text }}) as label,
    scores.score as contribution
from {{ pairs }} as pairs
join {{ scores }} as scores on scores.user_key = pairs.user_key and scores.item_key = pairs.item_key
