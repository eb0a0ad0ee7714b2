-- The itemsets that lie within each history, grown one item at a time. One row per user and itemset.
with size_1 as (
    select history.user_key, paths.set_key
    from {{ history }} as history
    join {{ paths }} as paths on paths.parent_key = 0 and paths.item_key = history.item_key
){% for size in range(2, longest + 1) %},

size_{{ size }} as (
    select shorter.user_key, paths.set_key
    from size_{{ size - 1 }} as shorter
    join {{ paths }} as paths on paths.parent_key = shorter.set_key
    join {{ history }} as history on history.user_key = shorter.user_key and history.item_key = paths.item_key
){% endfor %}


{% for size in range(1, longest + 1) %}
select user_key, set_key from size_{{ size }}
{{ '' if loop.last else 'union all' }}
{% endfor %}
