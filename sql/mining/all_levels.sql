-- The levels together. One row per frequent itemset.
{% for level in levels %}
select set_key, parent_key, item_key, twin_key, {{ loop.index }} as size, itemsets.count from {{ level }} as itemsets
{{ '' if loop.last else 'union all' }}
{% endfor %}
