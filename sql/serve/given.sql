-- The items of a question, each at its last place among them. One row per item.
{% if given is string %}
with listed as (
    select cast(item_id as {{ text }}) as item_id, place
    from unnest({{ given }}) with ordinality as elements (item_id, place)
)
{% else %}
with listed (item_id, place) as (
    values {% for item in given %}({{ item }}, {{ loop.index }}){{ '' if loop.last else ', ' }}{% endfor %}

)
{% endif %}

select item_id, max(place) as place
from listed
group by item_id
