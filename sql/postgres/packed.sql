-- A sparse matrix with each row's entries in arrays. One row per {{ matrix.key }}.
select
    {{ matrix.key }} as row_key,
{% if matrix.weight %}
    array_agg(cast({{ matrix.weight }} as double precision)) as weights,
{% endif %}
{% for column in more %}
    array_agg({{ column }}) as {{ column }}s,
{% endfor %}
    array_agg(cast({{ matrix.inner_key }} as integer)) as keys
from {{ matrix.relation }} as entries
group by {{ matrix.key }}
