{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/learning.sql' import learnable %}
-- Number the items from the most used, then by id: the order in which ties are broken. One row per item.
select
    cast(row_number() over (order by coalesce(counted.users, 0) desc, draft.item_key) as integer) as item_key,
    draft.item_id,
    cast(coalesce(counted.users, 0) as integer) as users,
    cast(coalesce(counted.popularity, 0) as {{ double }}) as popularity,
    draft.in_catalog,
    draft.item_key as draft_key
from {{ draft }} as draft
left join (
    select item_key, count(*) as users, {% if 'weight' in extras %}sum({{ on_grid('weight') }}){% else %}count(*){% endif %} as popularity
    from {{ pairs }} as pairs
    {{ learnable(extras, heavy) }}    group by item_key
) as counted on counted.item_key = draft.item_key
