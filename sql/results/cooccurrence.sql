{% from 'macros/similarity.sql' import statistics %}
-- Every pair of items that share a user, or a basket if those are counted. One row per ordered pair.
-- It is worked out when read, so filter it by item_id.
select
    pairs.item_id,
    other.item_id as other_id,
    {{ statistics('pairs.together', 'pairs.users', 'other.users', 'population.total') }}
from (
    select items.item_id, items.users, theirs.item_key as other_key, count(*) as together
    from {{ tables.items }} as items
    join {{ tables.interactions }} as ours on ours.item_key = items.item_key
    join {{ tables.interactions }} as theirs on theirs.user_key = ours.user_key
    where theirs.item_key <> ours.item_key
    group by items.item_id, items.users, theirs.item_key
) as pairs
join {{ tables.items }} as other on other.item_key = pairs.other_key
cross join {{ tables.population }} as population
