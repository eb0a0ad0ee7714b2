-- Each column's values, one after another, as bytes. One row.
select
{% for name, type in types | items %}
    string_agg({{ type }}send(cast({{ name | identifier }} as {{ type }})), ''){{ '' if loop.last else ',' }}
{% endfor %}
from {{ relation }} as sent
