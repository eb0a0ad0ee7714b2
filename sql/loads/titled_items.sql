-- One row per item, with the title that most of its order lines give it. The later load wins a tie.
with titles as (
    select item_id, title
    from {{ titles }}
    group by item_id, title
    qualify row_number() over (partition by item_id order by sum(lines) desc, max(load_id) desc, title) = 1
)

{% if items %}
select item_id, titles.title{% for name in others %}, items.{{ name | identifier }}{% endfor %}

from {{ items }} as items
left join titles using (item_id)
order by items.rowid
{% else %}
select * from titles order by item_id
{% endif %}
