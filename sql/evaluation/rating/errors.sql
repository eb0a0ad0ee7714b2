-- How far off each prediction is. One row per user and item.
select
    truth.user_id,
    truth.history,
    pow(predictions.prediction - truth.rating, 2) as squared_error,
    abs(predictions.prediction - truth.rating) as absolute_error,
    case when predictions.source = {{ name }} then {{ 1.0 }} else 0 end as predicted
from {{ truth }} as truth
join {{ predictions }} as predictions
    on cast(predictions.user_id as {{ text }}) = truth.user_id
    and cast(predictions.item_id as {{ text }}) = truth.item_id
