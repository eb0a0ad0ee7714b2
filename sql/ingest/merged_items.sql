-- One row per item that is stored or new. A new row sets the columns that it has, and leaves the rest.
select
    coalesce(added.{{ key }}, cast(stored.{{ key }} as varchar)) as {{ key }},
    {% for column in columns %}
    {% set name = column.name | identifier %}
    case
        {% if column.new %}
        when added.{{ key }} is not null then cast(added.{{ name }} as {{ column.type }})
        {% endif %}
        {% if column.stored %}
        when stored.{{ key }} is not null then cast(stored.{{ name }} as {{ column.type }})
        {% endif %}
    end as {{ name }},
    {% endfor %}
from {{ stored }} as stored
full join {{ new }} as added on added.{{ key }} = cast(stored.{{ key }} as varchar)
order by stored.rowid, added.rowid
