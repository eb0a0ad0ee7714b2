{% from 'macros/blend.sql' import is_route, key_of %}
-- The history items that could be the largest cause of a score, whatever similar users add to each.
-- Sharing out those users' part is most of the work of a reason. One row per user, listed item and history item.
with reach as (
    -- The most that similar users can add to any one history item.
    select
        terms.user_key,
        terms.item_key,
        sum(abs(terms.contribution) * least(1, ours.largest * theirs.largest / people.score)) as most
    from {{ terms }} as terms
    join {{ people }} as people
        on people.user_key = terms.user_key and people.similar_key = {{ key_of('terms.because_key') }}
    join (select user_key, max(as_all) as largest from {{ histories }} as histories group by user_key) as ours
        on ours.user_key = terms.user_key
    join (select user_key, max(likeness) as largest from {{ weights }} as weights group by user_key) as theirs
        on theirs.user_key = people.similar_key
    where {{ is_route('terms.because_key', 'similar_users') }}
    group by terms.user_key, terms.item_key
),

-- The margin allows for rounding.
bars as (
    select user_key, item_key, max(contribution) - max(most) - 1e-6 as bar
    from (
        select user_key, item_key, contribution, 0 as most from {{ direct }} as direct
        union all
        select user_key, item_key, null, most from reach
    ) as parts
    group by user_key, item_key
)

select direct.user_key, direct.item_key as listed_key, histories.item_key, histories.as_all
from {{ direct }} as direct
join bars on bars.user_key = direct.user_key and bars.item_key = direct.item_key
join {{ histories }} as histories on histories.user_key = direct.user_key and histories.item_key = direct.because_key
where direct.kind = 'item' and direct.contribution >= bars.bar and bars.bar > 0
union all
select bars.user_key, bars.item_key, histories.item_key, histories.as_all
from bars
join {{ histories }} as histories on histories.user_key = bars.user_key
where coalesce(bars.bar, 0) <= 0
