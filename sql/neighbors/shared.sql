-- How many vias each of some pairs shares. One row per pair that shares any.
select nodes.{{ left.key }}, nodes.similar_key, count(*) as score
from {{ left.relation }} as nodes
join {{ right.relation }} as others
    on others.{{ right.via }} = nodes.{{ left.via }} and others.{{ right.key }} = nodes.similar_key
group by nodes.{{ left.key }}, nodes.similar_key
