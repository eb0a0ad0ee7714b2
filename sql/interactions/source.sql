{% macro column(role, name, type, keep_type=false) -%}
    {% if role not in columns -%}
        cast(null as {{ type }})
    {%- elif keep_type -%}
        {{ columns[role] | identifier }}
    {%- else -%}
        cast({{ columns[role] | identifier }} as {{ type }})
    {%- endif %} as {{ name }}
{%- endmacro %}
-- Your table under the names that the later steps use. Ids keep their types. One row per event.
select
    {{ column('user', 'user_id', text, keep_type=true) }},
    {{ column('item', 'item_id', text, keep_type=true) }},
    {{ column('time', 'timestamp', 'timestamp', keep_type=true) }},
    {{ column('event', 'event', text) }},
    {{ column('rating', 'rating', double) }},
    {{ column('quantity', 'quantity', double) }},
    {{ column('basket', 'basket_id', text, keep_type=true) }}
from {{ relation }} as source
where {{ columns.item | identifier }} is not null
