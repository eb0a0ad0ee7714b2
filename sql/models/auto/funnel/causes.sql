{% from 'macros/blend.sql' import key_of %}
{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/funnel.sql' import is_funnel, node %}
-- The blend's causes with the funnel's, in words. One row per user, item and cause.
-- In a label, {} stands for the item that is the cause.
with own_and_linked as (
    select terms.user_key, terms.item_key, touches.item_key as cause_key, touches.stage_key, touches.action, terms.contribution
    from {{ terms }} as terms
    join {{ touches }} as touches
        on touches.user_key = terms.user_key
        and {{ node('touches.item_key', 'touches.stage_key', stages) }} = {{ key_of('terms.because_key') }} - 1
    where {{ is_funnel('terms.because_key') }}
    union all
    -- An item that has reached the target has left the stage `touched`, but is still reached by its key.
    select terms.user_key, terms.item_key, terms.item_key, touches.stage_key, null, terms.contribution
    from {{ terms }} as terms
    join {{ touches }} as touches
        on touches.user_key = terms.user_key and touches.item_key = terms.item_key and touches.stage_key = {{ stages.target }}
    where {{ is_funnel('terms.because_key') }}
        and {{ key_of('terms.because_key') }} - 1 = {{ node('terms.item_key', stages.touched, stages) }}
),

causes as (
    select user_key, item_key, kind, because_key, label, contribution
    from {{ causes }} as causes
    -- Where only the largest causes are given, these are made again below, with their words.
    where kind <> 'own'
    union all
    select
        user_key,
        item_key,
        case when stage_key = {{ stages.touched }} then 'own' else 'item' end,
        case when stage_key <> {{ stages.touched }} then cause_key end,
        case
            when stage_key = {{ stages.touched }} and action = 'carted' then 'in your cart'
            when stage_key = {{ stages.touched }} then 'you ' || action || ' this'
            when contribution <= 0 then null
            when action = 'carted' then 'people who put {} in their cart ' || target.done || ' this'
            else 'people who ' || action || ' {} ' || target.done || ' this'
        end,
        contribution
    from own_and_linked
    cross join {{ target }} as target
),

-- Of several ways from one item, the strongest gives the words.
placed as (
    select
        causes.*,
        first_value(label) over (
            partition by user_key, item_key, kind, because_key
            order by case when label is null then 1 else 0 end, contribution desc, label
        ) as words
    from causes
)

select user_key, item_key, kind, because_key, max(words) as label, sum({{ on_grid('contribution') }}) as contribution
from placed
group by user_key, item_key, kind, because_key
