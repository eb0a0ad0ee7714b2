-- The ratings that could bear on each pair: {{ "its user's" if by.node == 'item_key' else "its item's" }}. One row per pair and rating.
select pairs.{{ by.node }} as node_key, ratings.{{ by.other }}, ratings.{{ by.peer }} as similar_key, {{ value }} as value, liked
from {{ pairs }} as pairs
join {{ ratings }} as ratings on ratings.{{ by.other }} = pairs.{{ by.other }}
