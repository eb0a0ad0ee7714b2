-- Your catalogue, with its key named item_id. One row per item.
select
    {{ key | identifier }} as item_id{% for column in others %},
    {{ column | identifier }}{% endfor %}

from {{ relation }} as sqlrec_input
