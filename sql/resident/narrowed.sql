-- The part of a product's right side that is behind the scores of some pairs.
select right_side.{{ right.inner_key }}, right_side.{{ right.key }}{% if right.weight %}, right_side.{{ right.weight }}{% endif +%}
from {{ right.relation }} as right_side
where right_side.{{ right.inner_key }} in (select {{ left.inner_key }} from {{ left.relation }} as left_side)
    and right_side.{{ right.key }} in (select item_key from {{ pairs }} as pairs)
