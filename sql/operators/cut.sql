{% from 'macros/exact.sql' import rounded %}
{% set row, col = cut.row, cut.col %}
{% macro kept() %}{% for column in keep %}{{ column }}, {% endfor %}{% endmacro %}
{% macro matches(pairs) %}
            select 1
            from {{ pairs }} as pairs
            where pairs.{{ row }} = candidates.{{ row }} and pairs.{{ col }} = candidates.{{ col }}
{% if block is defined %}
                and pairs.{{ row }} between {{ block[0] }} and {{ block[1] }}
{% endif %}
{% endmacro %}
-- Keep the best eligible candidates. One row per {{ row }} and rank.
with eligible as (
    select
        candidates.{{ row }},
        candidates.{{ col }},
{% for column in keep %}
        candidates.{{ column }},
{% endfor %}
{% if cut.per_category %}
        allowed.category,
{% endif %}
{% if cut.divisors %}
        candidates.score,
        candidates.score / (row_divisors.as_row + col_divisors.as_col) as merit
{% elif cut.boosted %}
        case
            when candidates.score < 0 then candidates.score / allowed.boost
            else candidates.score * allowed.boost
        end as merit
{% else %}
        cast(candidates.score as {{ double }}) as merit
{% endif %}
    from {{ candidates }} as candidates
{% if cut.divisors %}
    join {{ cut.divisors }} as row_divisors on row_divisors.node_key = candidates.{{ row }}
    join {{ cut.divisors }} as col_divisors on col_divisors.node_key = candidates.{{ col }}
{% endif %}
{% if cut.allowed %}
    join {{ cut.allowed }} as allowed on allowed.item_key = candidates.{{ col }}
{% endif %}
    where {{ 'candidates.' ~ row ~ ' <> candidates.' ~ col if cut.not_self else 'true' }}
{% if cut.excluded %}
        and not exists (
{{ matches(cut.excluded) }}        )
{% endif %}
{% if cut.only %}
        and exists (
{{ matches(cut.only) }}        )
{% endif %}
),

keyed as (
    select
        {{ row }},
        {{ col }},
        {{ kept() }}{{ 'category, ' if cut.per_category else '' }}{{ 'score,' if cut.divisors else '' }}
        -- Rounded to 26 binary digits, so that equal scores tie however they were reached.
        {{ rounded('merit') }} as merit
    from eligible
),

{% set score = 'score' if cut.divisors else 'merit' %}
{% if heap is defined %}
{% set key = 'merit - merit * ' ~ col ~ ' * pow(2, -51)' %}
-- A heap per row is quicker than a sort. The tie-break rides in the digits that rounding freed.
best as (
    select
        {{ row }},
{% if heap == 'counts' %}
        -- A count and its column fit in one number, which saves a second heap.
        max_by((cast(score as bigint) << 27) | {{ col }}, {{ key }}, {{ cut.k }}) as cols
{% else %}
        max_by({{ col }}, {{ key }}, {{ cut.k }}) as cols,
        max_by({{ score }}, {{ key }}, {{ cut.k }}) as scores
{% endif %}
    from keyed
    group by {{ row }}
)

select
    {{ row }},
    {{ 'unnest(cols) & 134217727' if heap == 'counts' else 'unnest(cols)' }} as {{ col }},
    cast(generate_subscripts(cols, 1) as integer) as rank,
    {{ 'unnest(cols) >> 27' if heap == 'counts' else 'unnest(scores)' }} as score
from best
{% else %}
{% if cut.per_category %}
placed as (
    select
        keyed.*,
        row_number() over (partition by {{ row }}, category order by merit desc, {{ col }}) as place
    from keyed
),

{% endif %}
-- Keys are numbered so that the smaller one wins a tie.
ranked as (
    select
        {{ row }},
        {{ col }},
        {{ kept() }}{{ score }} as score,
        row_number() over (partition by {{ row }} order by merit desc, {{ col }}) as rank
{% if cut.per_category %}
    from placed
    where category is null or place <= {{ cut.per_category }}
{% else %}
    from keyed
{% endif %}
)

select
    {{ row }},
    {{ col }},
    cast(rank as integer) as rank,
    {{ kept() }}score
from ranked
{% if cut.k %}
where rank <= {{ cut.k }}
{% endif %}
{% endif %}
