-- What speaks for an item that the user has touched. One row per user, item and stage.
select
    touches.*,
    {{ 1.0 }} as own,
    coalesce(rates.conversion, 0) as conversion,
    coalesce(rates.popularity, 0) as popularity
from {{ touches }} as touches
left join {{ rates }} as rates on rates.item_key = touches.item_key and rates.stage_key = touches.stage_key
where touches.is_open
