-- Factors as multiples of 2^-18, whose products add up exactly in any order. One row per key and factor.
select
    factors.{{ key }},
    factors.factor,
    round(factors.weight{{ ' / scales.scale' if scales is defined else '' }} * 262144) / 262144 as weight
from {{ factors }} as factors
{% if scales is defined %}
join {{ scales }} as scales on scales.{{ key }} = factors.{{ key }}
{% endif %}
where factors.weight <> 0
