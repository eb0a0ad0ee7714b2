-- A sparse matrix with each row's entries in arrays. One row per {{ row }}.
select
    {{ row }} as row_key,
{% if weight %}
    array_agg(cast({{ weight }} as double precision)) as weights,
{% endif %}
    array_agg({{ col }}) as keys
from {{ relation }} as entries
group by {{ row }}
