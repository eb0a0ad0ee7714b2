-- One row per item, with the title that most of its order lines give it. The later load wins a tie.
with ranked as (
    select
        item_id,
        title,
        row_number() over (
            partition by item_id order by sum(lines) desc, max(load_id) desc, {{ by_bytes('title') }}
        ) as place
    from {{ titles }} as counts
    group by item_id, title
),

titles as (
    select {% if items %}cast(item_id as {{ id_type }}) as {% endif %}item_id, title from ranked where place = 1
)

{% if items %}
select item_id, titles.title{% for name in others %}, items.{{ name | identifier }}{% endfor %}

from {{ items }} as items
{% if only_stock %}
-- A list of what is in stock is no catalogue, so the items that it lacks get a row too.
full join titles using (item_id)
{% else %}
left join titles using (item_id)
{% endif %}
order by {{ 'items.rowid, ' if dialect == 'duckdb' else '' }}item_id
{% else %}
select * from titles order by item_id
{% endif %}
