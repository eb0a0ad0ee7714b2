-- Number the items in the order of their ids, until their users are counted. One row per item.
select
    cast(row_number() over (order by {{ by_bytes('item_id') }}) as integer) as item_key,
    item_id,
{% if catalog %}
    max(is_listed) = 1 as in_catalog
from (
    select item_id, 0 as is_listed from {{ events }} as events
    union all
    select item_id, 1 from {{ catalog }} as catalog where item_id is not null
) as mentions
{% else %}
    false as in_catalog
from {{ events }} as mentions
{% endif %}
group by item_id
