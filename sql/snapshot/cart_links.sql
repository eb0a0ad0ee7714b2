-- What an item in a cart adds to another's score, for the pairs that show nobody's history. One row per pair.
select item_id, similar_id, pairs.score
from {{ pairs }} as pairs
{% if shared %}
join {{ shared }} as shared using (item_id, similar_id)
{% endif %}
order by item_id
