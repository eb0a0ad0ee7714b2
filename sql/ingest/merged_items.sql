-- One row per item that is stored or new. A new row sets the columns that it has, and leaves the rest.
select
    coalesce(added.item_id, stored.item_id) as item_id,
    {% for column in columns %}
    {% set name = column.name | identifier %}
    case
        {% if column.new %}
        when added.item_id is not null then cast(added.{{ name }} as {{ column.type }})
        {% endif %}
        {% if column.stored %}
        when stored.item_id is not null then cast(stored.{{ name }} as {{ column.type }})
        {% endif %}
    end as {{ name }},
    {% endfor %}
from {{ stored }} as stored
full join {{ new }} as added on added.item_id = stored.item_id
order by stored.rowid, added.rowid
