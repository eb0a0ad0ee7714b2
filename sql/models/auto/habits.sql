{% from 'macros/recency.sql' import latest_first %}
-- The histories, with what tells whether a user will come back to each item. One row per user and item.
with placed as (
    select
        user_key,
        item_key,
        cast(greatest(occasions, 1) as {{ double }}) as occasions,
{% if days %}
        coalesce(max(history.time) over (partition by user_key) - history.time, 0) / {{ days * 86400.0 }} as trends_ago,
{% endif %}
        dense_rank() {{ latest_first('history.time') }} as step
    from {{ history }} as history
),

of_users as (
    select
        user_key,
        max(step) as steps,
        max(occasions) as top_count,
        avg(occasions) as mean_count,
        avg(case when step = 1 then occasions end) as latest_count
    from placed
    group by user_key
)

select
    histories.*,
    ln(placed.occasions) as item_count,
    ln(cast(placed.step as {{ double }})) as steps_back,
    case when placed.step = 1 then 1 else 0 end as is_latest,
    {{ 'ln(1 + placed.trends_ago)' if days else 0 }} as time_back,
    ln(cast(of_users.steps as {{ double }})) as steps,
    ln(of_users.top_count) as top_count,
    ln(of_users.mean_count) as mean_count,
    ln(of_users.latest_count) as latest_count
from {{ histories }} as histories
join placed on placed.user_key = histories.user_key and placed.item_key = histories.item_key
join of_users on of_users.user_key = histories.user_key
