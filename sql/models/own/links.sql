-- The links of the user's own model that can be scored. One row per pair of different items.
select
    sources.item_key,
    targets.item_key as similar_key,
    sum(cast(links.score as {{ double }})) as score
from {{ links }} as links
join {{ items }} as sources on sources.item_key = links.item_key
join {{ items }} as targets on targets.item_key = links.similar_key
where links.item_key <> links.similar_key
group by sources.item_key, targets.item_key
having sum(links.score) > 0
