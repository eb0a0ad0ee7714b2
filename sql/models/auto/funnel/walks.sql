{% from 'macros/funnel.sql' import node %}
-- One side of a walk from an item at some stage, through a user, to an item that they took to the target.
-- One row per user, item and stage. A busy user and a common item each say less.
select
    user_key,
    cast({{ node('item_key', 'stage_key', stages) }} as integer) as node_key,
    item_key,
    pow(share, {{ 0.6 }}) / pow(cast(count(*) over (partition by item_key, stage_key) as {{ double }}), {{ power }}) as weight
from {{ touches }} as touches
where {% for name in names %}{{ '' if loop.first else ' or ' }}stage_key = {{ stages[name] }}{% else %}false{% endfor %}

