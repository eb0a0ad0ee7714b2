{% from 'macros/causes.sql' import key_or_label %}
-- The largest causes, in the columns of contributions.sql. One row per user and item.
with named as (
    select
        largest.*,
        case kind_key{% for kind in kinds %} when {{ loop.index0 }} then {{ kind }}{% endfor %} end as kind
    from {{ largest }} as largest
)

select
    user_key,
    item_key,
    kind,
    {{ key_or_label() }},
    {{ 0.0 }} as contribution
from named
