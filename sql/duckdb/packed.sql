-- The right side of a product, with one row per inner key and its entries in lists.
select
    {{ matrix.inner_key }} as inner_key,
{% if matrix.weight %}
    list(cast({{ matrix.weight }} as double)) as weights,
{% endif %}
    list(cast({{ matrix.key }} as integer)) as keys
from {{ matrix.relation }} as matrix
group by {{ matrix.inner_key }}
