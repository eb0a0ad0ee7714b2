{% from 'macros/blend.sql' import coarse %}
-- How often each item goes on to the target from each stage. One row per stage and item with users there.
-- Each is a logarithm that is 0 for a typical item, so a choice carries over to more data.
with counted as (
    select
        -- Those who reached the target had touched the item too, so the two stages make up all its users.
        case when stage_key = {{ stages.target }} then {{ stages.touched }} else stage_key end as stage_key,
        item_key,
        cast(case when has_target then 1 else 0 end as {{ double }}) as reached
    from {{ touches }} as touches
),

items as (
    select stage_key, item_key, cast(count(*) as {{ double }}) as users, sum(reached) as converted
    from counted
    group by stage_key, item_key
),

typical as (
    select
        stage_key,
        {{ coarse('(sum(converted) + 1) / (sum(users) + 1)') }} as rate,
        {{ coarse('exp(sum(users * ln(users)) / sum(users))') }} as users
    from items
    group by stage_key
)

select
    items.stage_key,
    items.item_key,
    -- Conversions over those that a typical item would have had. Adding 2 to both holds back an item with few users.
    ln((items.converted + 2) / (items.users * typical.rate + 2)) as conversion,
    ln(items.users / typical.users) as popularity
from items
join typical on typical.stage_key = items.stage_key
