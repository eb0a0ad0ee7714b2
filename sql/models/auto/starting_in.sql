-- The links that start from an item in some histories. Validation reads no others.
select links.*
from {{ links }} as links
where item_key in (
{% for history in histories %}
    {{ '' if loop.first else 'union all ' }}select item_key from {{ history }} as history
{% endfor %}
)
