{% from 'macros/exact.sql' import rounded %}
{% set row, col = top_k.row, top_k.col %}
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
{% if top_k.per_category %}
        allowed.category,
{% endif %}
{% if top_k.divisors %}
        candidates.score,
        candidates.score / (row_divisors.as_row + col_divisors.as_col) as rank_score
{% elif top_k.boosted %}
        case
            when candidates.score < 0 then candidates.score / allowed.boost
            else candidates.score * allowed.boost
        end as rank_score
{% else %}
        cast(candidates.score as {{ double }}) as rank_score
{% endif %}
    from {{ candidates }} as candidates
{% if top_k.divisors %}
    join {{ top_k.divisors }} as row_divisors on row_divisors.node_key = candidates.{{ row }}
    join {{ top_k.divisors }} as col_divisors on col_divisors.node_key = candidates.{{ col }}
{% endif %}
{% if top_k.allowed %}
    join {{ top_k.allowed }} as allowed on allowed.item_key = candidates.{{ col }}
{% endif %}
    where {{ 'candidates.' ~ row ~ ' <> candidates.' ~ col if top_k.not_self else 'true' }}
{% if top_k.excluded %}
        and not exists (
{{ matches(top_k.excluded) }}        )
{% endif %}
{% if top_k.only %}
        and exists (
{{ matches(top_k.only) }}        )
{% endif %}
),

keyed as (
    select
        {{ row }},
        {{ col }},
        {{ kept() }}{{ 'category, ' if top_k.per_category else '' }}{{ 'score,' if top_k.divisors else '' }}
        -- Rounded to 26 binary digits, so that equal scores tie however they were reached.
        {{ rounded('rank_score') }} as rank_score
    from eligible
),

{% set score = 'score' if top_k.divisors else 'rank_score' %}
{% if heap is defined %}
{% set key = 'rank_score - rank_score * ' ~ col ~ ' * pow(2, -51)' %}
-- A heap per row is quicker than a sort. The tie-break rides in the digits that rounding freed.
best as (
    select
        {{ row }},
{% if heap == 'counts' %}
        -- A count and its column fit in one number, which saves a second heap.
        max_by((cast(score as bigint) << 27) | {{ col }}, {{ key }}, {{ top_k.k }}) as cols
{% else %}
        max_by({{ col }}, {{ key }}, {{ top_k.k }}) as cols,
        max_by({{ score }}, {{ key }}, {{ top_k.k }}) as scores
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
{% if top_k.per_category %}
placed as (
    select
        keyed.*,
        row_number() over (partition by {{ row }}, category order by rank_score desc, {{ col }}) as place
    from keyed
),

{% endif %}
-- Keys are numbered so that the smaller one wins a tie.
ranked as (
    select
        {{ row }},
        {{ col }},
        {{ kept() }}{{ score }} as score,
        row_number() over (partition by {{ row }} order by rank_score desc, {{ col }}) as rank
{% if top_k.per_category %}
    from placed
    where category is null or place <= {{ top_k.per_category }}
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
{% if top_k.k %}
where rank <= {{ top_k.k }}
{% endif %}
{% endif %}
