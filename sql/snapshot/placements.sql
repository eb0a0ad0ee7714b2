-- One model's lists for a placement, with no reasons, and no pair of items that shows someone's history.
-- One row per list and rank.
select
    placement,
    model,
    user_id,
    viewed_id,
    cast(row_number() over (partition by user_id, viewed_id order by lists.rank) as integer) as rank,
    lists.item_id,
    score,
    source,
    arm,
    cast(null as {{ text }}) as reason,
    case when shared.item_id is not null then together end as together
from {{ lists }} as lists
left join {{ shared }} as shared on shared.item_id = lists.viewed_id and shared.similar_id = lists.item_id
where model = {{ model }}
    and placement = {{ placement }}
    and (viewed_id is null or source in ('pinned', 'content') or shared.item_id is not null)
