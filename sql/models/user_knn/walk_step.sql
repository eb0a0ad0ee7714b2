-- One step of a walk that stays put half the time, for probabilities that are divided by degree.
select edges.from_key, edges.to_key, {{ 0.5 }} / degrees.degree as weight
from {{ edges }} as edges
join {{ degrees }} as degrees on degrees.peer_key = edges.to_key
union all
select peer_key, peer_key, {{ 0.5 }}
from {{ degrees }} as degrees
