{% from 'macros/blend.sql' import inner_key %}
{% from 'macros/funnel.sql' import node %}
-- The users' items at one stage, as the left side of a product with the blend or the links. One row per user and item.
select
    user_key,
    {{ inner_key(view, 'item_key') }} as inner_key,
    cast({{ node('item_key', 'stage_key', stages) }} as integer) as node_key,
    share
from {{ touches }} as touches
where stage_key = {{ stage_key }}
