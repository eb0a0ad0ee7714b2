-- Number the items in the order of their ids, until their users are counted. One row per item.
with mentions as (
    select item_id, 0 as in_catalog from {{ events }} as events
{% if catalog %}
    union all
    select item_id, 1 from {{ catalog }} as catalog where item_id is not null
{% endif %}
)

select
    cast(row_number() over (order by {{ by_bytes('item_id') }}) as integer) as item_key,
    item_id,
    max(in_catalog) = 1 as in_catalog
from mentions
group by item_id
