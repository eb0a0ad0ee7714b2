{% from 'macros/text.sql' import each_of %}
-- What the catalogue says about each item, as text. One row per item, property and value.
{% for property in properties %}
{{ 'union all' if not loop.first else '' }}
select
    items.item_key,
    {{ property.number }} as property,
    {{ property.kind }} as kind,
{% if property.kind == 'tag_table' %}
    cast(described.tag as {{ text }}) as cell
from {{ source.tags }} as described
{% else %}
{% set column %}described.{{ property.name | identifier }}{% endset %}
    {% if property.is_list %}{{ each_of(column) }}{% else %}cast({{ column }} as {{ text }}){% endif %} as cell
from {{ source.catalog }} as described
{% endif %}
join {{ items }} as items on items.item_id = described.item_id
{% endfor %}
