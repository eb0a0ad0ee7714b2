-- What each frequent item is called: its title, or else its id. One row per item.
select
    singles.place_1 as place,
    items.item_id,
{% if titles %}
    coalesce(nullif(titles.title, ''), cast(items.item_id as {{ text }})) as name
{% else %}
    cast(items.item_id as {{ text }}) as name
{% endif %}
from {{ singles }} as singles
join {{ items }} as items on items.item_key = singles.item_key
{% if titles %}
left join (select item_id, min(title) as title from {{ titles }} as titles group by item_id) as titles
    on titles.item_id = items.item_id
{% endif %}
