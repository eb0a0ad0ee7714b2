{% from 'macros/similarity.sql' import raised, similarity %}
-- The similarity of each neighbour that made the cut. One row per node and rank.
select
    nearest.{{ key }},
    nearest.similar_key,
    nearest.rank,
{% if counted %}
    cast(nearest.score as integer) as together,
{% endif %}
    {{ raised(similarity(settings, 'nearest.score', 'from_node.size', 'to_node.size', 'population.total'), settings.locality) }} as score
from {{ nearest }} as nearest
join {{ sizes }} as from_node on from_node.node_key = nearest.{{ key }}
join {{ sizes }} as to_node on to_node.node_key = nearest.similar_key
cross join {{ population }} as population
