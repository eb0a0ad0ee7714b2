{% from 'macros/similarity.sql' import raised, reaches, similarity %}
{% set shared %}cast(nearest.score as {{ double }}){% endset %}
{% set score = raised(similarity(settings, shared, 'from_node.size', 'to_node.size', 'population.total'), settings.locality) %}
-- The similarity of each neighbour that was kept. One row per node and rank.
select
    nearest.{{ key }}, nearest.similar_key, cast(nearest.rank as integer) as rank,
{% if counted %}
    cast(nearest.score as integer) as together,
{% endif %}
    {{ score }} as score
from {{ nearest }} as nearest
join {{ from_sizes }} as from_node on from_node.node_key = nearest.{{ key }}
join {{ to_sizes }} as to_node on to_node.node_key = nearest.similar_key
{% if settings.similarity in ['support', 'lift'] %}
cross join {{ population }} as population
{% endif %}
{% if settings.threshold is not none %}
where {{ reaches(score, settings.threshold) }}
{% endif %}
