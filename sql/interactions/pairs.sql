{% from 'macros/events.sql' import type_weight %}
{% from 'macros/exact.sql' import rounded %}
{% from 'macros/recency.sql' import halved %}
{% from 'macros/roles.sql' import is_negative, is_used %}
{% set shape, settings, typed = encoding.shape, encoding.settings, 'is_target' in extras %}
-- What each user has done with each item, after returns. One row per user and item.
with coded as (
    select
        users.user_key,
        items.item_key,
        {{ seconds('events.timestamp') }} as time,
        events.rating,
{% if shape.rating %}
        coalesce(events.load_id, 0) as load_id,
{% endif %}
        events.basket_id,
        coalesce(events.quantity, 1) as quantity,
{% if typed %}
        events.role,
        events.is_target,
{% endif %}
        {{ type_weight('events.event', settings.event_weights) }} as type_weight,
{% if settings.window_days %}
        coalesce({{ seconds('events.timestamp') }} >= facts.latest - {{ settings.window_days }} * 86400, true) as recent
{% else %}
        true as recent
{% endif %}
    from {{ events }} as events
    join {{ users }} as users on users.user_id = events.user_id
    join {{ encoding.items }} as items on items.item_id = events.item_id
{% if settings.window_days %}
    cross join {{ encoding.facts }} as facts
{% endif %}
{% if settings.event_weights or settings.event_types %}
    where {{ is_used('events.event', settings, typed and 'events.role') }}
{% endif %}
),

netted as (
    select
        user_key,
        item_key,
        max(case when quantity > 0 then time end) as time,
        max(case when recent and quantity > 0 then 1 else 0 end) = 1 as recent,
        max(case when recent and quantity > 0 then type_weight end) as type_weight,
        sum(case when recent then type_weight * quantity else 0 end) as amount,
{% if settings.occasions %}
        cast(
{% if shape.basket %}
            count(distinct case when quantity > 0 then basket_id end) +
{% endif %}
            count(case when quantity > 0 and basket_id is null then 1 end) as integer
        ) as occasions,
{% endif %}
{% if typed %}
        sum(quantity) > 1e-9 as stands,
        sum(case when is_target or role = 'refund' then quantity end) as target_quantity,
        min(case when is_target then quantity end) < 0 as is_returned,
        max(case when is_target and quantity > 0 then time end) as target_time,
{% endif %}
        min(rating) as low_rating,
        max(rating) as high_rating,
        max(case when rating is not null then time end) as rated_at
    from coded
    group by user_key, item_key
    -- What was bought and wholly returned is no signal. The margin allows for 0.1 + 0.2 - 0.3.
    having sum(quantity) > 1e-9
{% if typed %}
        or max(case when {{ is_negative('role') }} then 1 else 0 end) = 1
{% endif %}
),

{% if shape.rating %}
-- Where a user changed a rating, the latest stands. With equal or no times, the latest load's does, or their mean.
latest_ratings as (
    select
        netted.user_key,
        netted.item_key,
        coded.rating,
        rank() over (partition by netted.user_key, netted.item_key order by coded.load_id desc) as place
    from netted
    join coded on coded.user_key = netted.user_key and coded.item_key = netted.item_key
    where netted.low_rating <> netted.high_rating
        and coded.rating is not null
        and coalesce(coded.time, -1e18) = coalesce(netted.rated_at, -1e18)
),

changed as (
    select user_key, item_key, avg(rating) as rating
    from latest_ratings
    where place = 1
    group by user_key, item_key
),

{% endif %}
rated as (
    select
        netted.*,
{% if shape.rating %}
        coalesce(changed.rating, netted.high_rating) as rating
    from netted
    left join changed on changed.user_key = netted.user_key and changed.item_key = netted.item_key
{% else %}
        netted.high_rating as rating
    from netted
{% endif %}
),

weighed as (
    select
        rated.*,
{% if typed %}
        coalesce(target_quantity > 1e-9, false) as is_target,
{% endif %}
        coalesce(rating >= facts.like_threshold, true)
{% if settings.event_weights %}
            and amount > 0
{% endif %}
{% if typed %}
            and stands and not coalesce(is_returned and target_quantity <= 1e-9, false)
{% endif %}
            as liked,
{% if settings.weighting == 'presence' %}
        greatest(coalesce(type_weight, 0), 0)
{% elif settings.weighting == 'log' %}
        ln(1 + greatest(amount, 0)) / ln({{ 2.0 }})
{% elif settings.weighting == 'sqrt' %}
        sqrt(greatest(amount, 0))
{% elif settings.weighting == 'count' %}
        greatest(amount, 0)
{% else %}
        coalesce(rating, facts.like_threshold, 1)
{% endif %}
{% if settings.half_life_days %}
            -- An interaction with no time counts as new.
            * {{ halved('coalesce(time, facts.latest, 0)', 'coalesce(facts.latest, 0)', settings.half_life_days) }}
{% endif %}
            as weight
    from rated
    cross join {{ encoding.facts }} as facts
)

select
    user_key,
    item_key{% for column in extras %},
    {{ renamed(rounded('weight') if column == 'weight' else column, column) }}{% endfor %}

from weighed
