-- Some columns of the users or of the items, as text. One row for each.
select
    cast({{ key }} as {{ text }}) as {{ key }}{% for name in columns %},
    cast({{ name | identifier }} as {{ text }}) as trait_{{ loop.index }}{% endfor %}

from {{ relation }} as source
