-- The links, with each item as its user's community knows it. One row per link.
select links.*, inner_keys.inner_key
from {{ matrix.relation }} as links
join {{ peers }} as peers on peers.{{ matrix.key }} = links.{{ matrix.key }}
join {{ inner_keys }} as inner_keys on inner_keys.{{ matrix.inner_key }} = links.{{ matrix.inner_key }} and inner_keys.community = peers.community
