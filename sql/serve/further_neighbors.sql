{% from 'macros/exact.sql' import rounded %}
-- The items that pass a filter and co-occur with one item, past its stored neighbours. One row per item.
-- They follow those in the order of their cosine, and score 0, since the model kept no score for them.
select
    items.item_key,
    other.item_key as similar_key,
    other.item_id as similar_id,
    (select coalesce(max(rank), 0) from {{ stored }} as stored_pairs)
        + row_number() over (order by {{ rounded('(pairs.cosine * allowed.boost)') }} desc, other.item_key) as rank,
    {{ 0.0 }} as score,
    pairs.together
from {{ cooccurrence }} as pairs
join {{ tables.items }} as items on items.item_id = pairs.item_id
join {{ tables.items }} as other on other.item_id = pairs.other_id
join {{ tables.allowed }} as allowed on allowed.item_key = other.item_key
where {{ is_one_of('pairs.item_id', [item]) }}
    and pairs.together >= {{ min_count }}
    and not exists (select 1 from {{ stored }} as stored_pairs where stored_pairs.similar_key = other.item_key)
