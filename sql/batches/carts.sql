-- Carts as histories of this moment. One row per cart and item.
select
    lines.user_key,
    lines.item_key,
    {{ 1.0 }} as weight,
    facts.max_rating as rating,
    facts.latest{{ ' + lines.place' if in_order else '' }} as time,
    1 as occasions,
    true as liked
from {{ lines }} as lines
cross join {{ facts }} as facts
