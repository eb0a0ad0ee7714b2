{% from 'macros/blend.sql' import inner_key %}
{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/funnel.sql' import funnel_key, node %}
-- The left side of the blend, with the funnel's. One row per user and inner key.
with terms as (
    select user_key, inner_key, weight
    from {{ blend }} as blend
    union all
    -- An item counts for more or less in the blend by the stages that it has reached.
    select touches.user_key, {{ inner_key(view, 'touches.item_key') }}, stages.blend * touches.share
    from {{ touches }} as touches
    join {{ weights }} as stages on stages.stage_key = touches.stage_key
    where stages.blend <> 0
    union all
    -- People who took it to the same stage took other items to the target.
    select touches.user_key, {{ funnel_key(node('touches.item_key', 'touches.stage_key', stages)) }}, stages.links * touches.share
    from {{ touches }} as touches
    join {{ weights }} as stages on stages.stage_key = touches.stage_key
    where stages.links <> 0
    union all
    -- The user may yet take the item itself there.
    select
        own.user_key,
        {{ funnel_key(node('own.item_key', stages.touched, stages)) }},
{% for term in own_terms %}
        {{ '' if loop.first else '+ ' }}stages.{{ term }} * own.{{ term }}
{% endfor %}
    from {{ own }} as own
    join {{ weights }} as stages on stages.stage_key = own.stage_key
),

summed as (
    select user_key, inner_key, sum({{ on_grid('weight') }}) as total
    from terms
    group by user_key, inner_key
)

select user_key, inner_key, total as weight from summed where total <> 0
