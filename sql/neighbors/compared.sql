{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/similarity.sql' import pearson, raised, reaches, similarity %}
{% set key = left.key %}
{% set x %}nodes.{{ left.weight }}{% endset %}
{% set y %}others.{{ right.weight }}{% endset %}
-- The similarity of every pair that shares something and reaches the threshold, unranked. One row per pair.
with sums as (
    select
        nodes.{{ key }},
        others.{{ right.key }} as similar_key,
{% if not sizes %}
        sum({{ x }} * {{ y }}) as dot,
        sum({{ x }} * {{ x }}) as from_squares,
        sum({{ y }} * {{ y }}) as to_squares,
{% elif left.weight %}
{% set term %}{{ x }}{% if right.weight %} * {{ y }}{% endif %}{% endset %}
        sum({{ on_grid(term) }}) as dot,
{% else %}
        cast(count(*) as {{ double }}) as dot,
{% endif %}
        count(*) as together
    from {{ left.relation }} as nodes
    join {{ right.relation }} as others
        on others.{{ right.inner_key }} = nodes.{{ left.inner_key }}
{% if paired %}
        and others.{{ right.key }} = nodes.similar_key
{% endif %}
{% if only %}
    where exists (
        select 1 from {{ only }} as wanted
        where wanted.node_key = nodes.{{ key }} and wanted.similar_key = others.{{ right.key }}
    )
{% endif %}
    group by nodes.{{ key }}, others.{{ right.key }}
    having count(*) >= {{ [settings.min_count, 2 if settings.similarity == 'pearson-baseline' else 1] | max }}
),

measured as (
    select
        sums.{{ key }},
        sums.similar_key,
        sums.together,
{% if sizes %}
        {{ similarity(settings, 'dot', 'from_node.size', 'to_node.size', 'population.total') }} as measure
    from sums
    join {{ sizes[0] }} as from_node on from_node.node_key = sums.{{ key }}
    join {{ sizes[1] }} as to_node on to_node.node_key = sums.similar_key
    cross join {{ population }} as population
    where dot > 0
{% else %}
        {{ pearson(settings, 'together', 'dot', 'from_squares', 'to_squares') }} as measure
    from sums
    -- What is left where the terms cancel is rounding error.
    where abs(dot) > 1e-8 * sqrt(from_squares * to_squares)
{% endif %}
),

scored as (
    select
        {{ key }},
        similar_key,
        cast(together as integer) as together,
{% if settings.locality == 1 %}
        measure as score
{% else %}
        sign(measure) * {{ raised('abs(measure)', settings.locality) }} as score
{% endif %}
    from measured
    where measure {{ '>' if settings.threshold is none else '<>' }} 0
)

select scored.*
from scored
{% if peers %}
where not exists (
    select 1 from {{ peers }} as peers
    where peers.{{ key }} = scored.{{ key }} and peers.{{ right.key }} = scored.similar_key
)
{% else %}
where {{ key }} <> similar_key
{% endif %}
{% if settings.threshold is not none %}
    and {{ reaches('score', settings.threshold) }}
{% endif %}
