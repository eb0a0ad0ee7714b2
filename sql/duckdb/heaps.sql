{% from 'macros/exact.sql' import rounded %}
{% set row, col = top_k.row, top_k.col %}
-- The ranking of operators/top_k.sql by a heap per row, which is quicker than a sort. One row per {{ row }} and rank.
with {% include 'operators/eligible.sql' %},

keyed as (
    select
        {{ row }},
        {{ col }},
        {{ rounded('rank_score') }} as rounded,
        {{ 'score' if top_k.divisors else 'rounded as score' }},
        -- The tie-break rides in the digits that rounding freed.
        rounded - rounded * {{ col }} * pow(2, -51) as heap_key
    from eligible
{% if excluded %}
    -- Quicker than `not exists`, which allows for nulls.
    anti join {{ excluded }} as skipped using ({{ row }}, {{ col }})
{% endif %}
),

best as (
    select
        {{ row }},
{% if counts %}
        -- A count and its column, which is below 2^27, fit in one number. That saves a second heap.
        max_by((cast(score as bigint) << 27) | {{ col }}, heap_key, {{ top_k.k }}) as cols
{% else %}
        max_by({{ col }}, heap_key, {{ top_k.k }}) as cols,
        max_by(score, heap_key, {{ top_k.k }}) as scores
{% endif %}
    from keyed
    group by {{ row }}
)

select
    {{ row }},
    {{ 'unnest(cols) & ((1 << 27) - 1)' if counts else 'unnest(cols)' }} as {{ col }},
    cast(generate_subscripts(cols, 1) as integer) as rank,
    {{ 'unnest(cols) >> 27' if counts else 'unnest(scores)' }} as score
from best
