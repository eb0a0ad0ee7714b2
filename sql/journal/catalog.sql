-- The catalogue, with what was last posted about each item's stock. One row per item.
with changes as (
    select cast(item_id as {{ id_type }}) as item_id, available = 1 as available
    from {{ stock }} as stock
    where position in (select max(position) from {{ stock }} as stock group by item_id)
)

{% if catalog %}
select
    coalesce(items.item_id, changes.item_id) as item_id,
{% for name in columns if name != 'item_id' %}
{% if name == available %}
    coalesce(changes.available, cast(items.{{ name | identifier }} as boolean)) as {{ name | identifier }}{{ '' if loop.last else ',' }}
{% else %}
    items.{{ name | identifier }}{{ '' if loop.last and available else ',' }}
{% endif %}
{% endfor %}
{% if not available %}
    changes.available
{% endif %}
from {{ catalog }} as items
full join changes on changes.item_id = items.item_id
-- An item with no row is in stock anyway, and a mistyped id must not become a product.
where items.item_id is not null or not changes.available
{% else %}
select item_id, available from changes where not available
{% endif %}
