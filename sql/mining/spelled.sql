{% from 'mining/macros.sql' import list_of %}
-- Itemsets with their items written out. One row per itemset.
{% if dialect == 'duckdb' %}
-- Reading from one list is quicker than a join for each item.
with lookup as (
    select list(item_id order by place) as ids, list(name order by place) as names
    from {{ names }}
)

{% endif %}
{% for level in levels %}
{% set places = range(1, loop.index + 1) %}
select
    itemsets.set_key,
{% if dialect == 'duckdb' %}
    list_select(lookup.ids, [{% for n in places %}place_{{ n }}{{ '' if loop.last else ', ' }}{% endfor %}]) as items,
{% if labelled %}
    concat_ws(', '{% for n in places %}, lookup.names[place_{{ n }}]{% endfor %}) as label,
{% endif %}
{% else %}
    {% call list_of() %}{% for n in places %}item_{{ n }}.item_id{{ '' if loop.last else ', ' }}{% endfor %}{% endcall %} as items,
{% if labelled %}
    {% for n in places %}item_{{ n }}.name{{ '' if loop.last else " || ', ' || " }}{% endfor %} as label,
{% endif %}
{% endif %}
    {{ loop.index }} as size,
    itemsets.count
from {{ level }} as itemsets
{% if dialect == 'duckdb' %}
cross join lookup
{% else %}
{% for n in places %}
join {{ names }} as item_{{ n }} on item_{{ n }}.place = itemsets.place_{{ n }}
{% endfor %}
{% endif %}
{{ '' if loop.last else 'union all' }}
{% endfor %}
