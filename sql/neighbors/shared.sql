-- How many inner keys each of some pairs shares. One row per pair that shares any.
select nodes.{{ left.key }}, nodes.similar_key, count(*) as score
from {{ left.relation }} as nodes
join {{ right.relation }} as others
    on others.{{ right.inner_key }} = nodes.{{ left.inner_key }} and others.{{ right.key }} = nodes.similar_key
group by nodes.{{ left.key }}, nodes.similar_key
