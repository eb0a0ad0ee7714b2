-- The items whose id or title holds some text: an exact id first, and then the most popular. One row per item.
select cast(items.item_id as {{ text }}) as item_id, {{ 'titles.title' if titles else 'null as title' }}
from {{ items }} as items
{% if titles %}
left join {{ titles }} as titles on titles.item_id = items.item_id
{% endif %}
where strpos(lower(cast(items.item_id as {{ text }})), lower({{ wanted }})) > 0
{% if titles %}
    or strpos(lower(titles.title), lower({{ wanted }})) > 0
{% endif %}
order by cast(items.item_id as {{ text }}) <> {{ wanted }}, items.item_key
limit {{ most }}
