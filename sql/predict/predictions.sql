-- The model's rating, or else the baseline's, within the scale. One row per pair.
select
    pairs.user_id,
    pairs.item_id,
    greatest(least(coalesce(predicted.prediction, pairs.expected), facts.max_rating), facts.min_rating) as prediction,
    cast(case when predicted.prediction is null then 'baseline' else {{ model }} end as {{ text }}) as source
from {{ pairs }} as pairs
left join {{ predicted }} as predicted
    on predicted.user_key = pairs.user_key and predicted.item_key = pairs.item_key
cross join {{ facts }} as facts
