-- Every item that the model knows, with the catalogue's columns. One row per item.
select *
from (select item_id, item_key as sqlrec_key from {{ items }} as known) as known
{% if catalog %}
left join {{ catalog }} as catalog using (item_id)
{% endif %}
