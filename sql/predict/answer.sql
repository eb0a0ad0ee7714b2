-- The predictions, in the order that they were asked for. One row per line.
select pairs.user_id, pairs.item_id, predictions.prediction, predictions.source
from {{ pairs }} as pairs
join {{ predictions }} as predictions
    on predictions.user_id = pairs.user_id and predictions.item_id = pairs.item_id
order by pairs.line
