{% from 'macros/blend.sql' import coarse %}
-- These links in units of a typical item's strongest one, so that signals can be compared. One row per pair.
with strongest as (
    select item_key, max(score) as score
    from {{ signal }} as signal
    group by item_key
    having max(signal.score) > 0
),

typical as (
    select {{ coarse('sum(strongest.score * (items.users + 1)) / sum(items.users + 1)') }} as score
    from strongest
    join {{ items }} as items on items.item_key = strongest.item_key
)

select signal.item_key, signal.similar_key, signal.score / typical.score as score
from {{ signal }} as signal
cross join typical
where typical.score > 1e-20
