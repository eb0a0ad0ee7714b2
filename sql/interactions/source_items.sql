-- Your table of items or of users, with its key named {{ own_key }}. One row for each.
select
    {{ key | identifier }} as {{ own_key }}{% for column in others %},
    {{ column | identifier }}{% endfor %}

from {{ relation }} as sqlrec_input
