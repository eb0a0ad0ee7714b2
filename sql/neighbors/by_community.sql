-- The links, with each item as its user's community knows it. One row per link.
select links.*, vias.via_key
from {{ side.relation }} as links
join {{ peers }} as peers on peers.{{ side.key }} = links.{{ side.key }}
join {{ vias }} as vias on vias.{{ side.via }} = links.{{ side.via }} and vias.community = peers.community
