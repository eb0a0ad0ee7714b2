-- The right side of a product, with one row per via and its entries in lists. For DuckDB's blocks.
select
    {{ side.via }} as via_key,
{% if side.weight %}
    list(cast({{ side.weight }} as double)) as weights,
{% endif %}
    list(cast({{ side.key }} as integer)) as keys
from {{ side.relation }} as side
group by {{ side.via }}
