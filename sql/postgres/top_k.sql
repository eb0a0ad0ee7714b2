{% from 'macros/exact.sql' import rounded %}
{% from 'macros/product.sql' import reduced, term %}
{% set left, right, row, col = product.left, product.right, top_k.row, top_k.col %}
{% set weighted, where = left.weight or right.weight, where_and() %}
{% set largest %}(select largest from {{ product.scale }} as scale){% endset %}
{# A column as an array that a key indexes, from 0. It is made once, and a look-up costs less than a join.
   Infinity stands for a missing key, since an array with nulls is searched from its start. #}
{% macro by_key(relation, key, value) -%}
    (array(
        select coalesce(cast(known.{{ value }} as double precision), 'infinity')
        from generate_series(0, (select max({{ key }}) from {{ relation }} as known)) as place
        left join {{ relation }} as known on known.{{ key }} = place
        order by place
    ))
{%- endmacro %}
-- PostgreSQL only: operators/top_k.sql for one row at a time. One row per {{ row }} and rank.
select
    left_rows.row_key as {{ row }},
    best.col_key as {{ col }},
    cast(best.rank as integer) as rank,
    best.score
from {{ left_rows }} as left_rows
{% if top_k.divisors %}
join {{ top_k.divisors }} as row_divisors on row_divisors.node_key = left_rows.row_key
{% endif %}
{% if top_k.excluded %}
left join {{ excluded_rows }} as excluded on excluded.row_key = left_rows.row_key
{% endif %}
{% if top_k.only %}
join {{ wanted_rows }} as wanted on wanted.row_key = left_rows.row_key
{% endif %}
cross join lateral (
    with terms as (
        select
{% if weighted %}
            {{ term(product, 'own.weight', 'unnest(right_rows.weights)', largest) }} as term,
{% endif %}
            unnest(right_rows.keys) as col_key
        from (
            select unnest(left_rows.keys) as inner_key{{ ', unnest(left_rows.weights) as weight' if left.weight else '' }}
        ) as own
        -- `offset 0` keeps a subquery apart: here for an index look-up, below so that rank score is worked out once.
        cross join lateral (select * from {{ right_rows }} where row_key = own.inner_key offset 0) as right_rows
    ),

    totals as (
        select col_key, {{ reduced(product, 'term') }} as score
        from terms
{% if top_k.only %}
        where col_key in (select unnest(wanted.keys))
{% endif %}
        group by col_key
{% if product.min_count > 1 %}
        having count(*) >= {{ product.min_count }}
{% endif %}
    ),

    eligible as (
        select
            col_key,
            score,
{% if top_k.divisors %}
            score / (row_divisors.as_row + {{ by_key(top_k.divisors, 'node_key', 'as_col') }}[col_key + 1]) as rank_score
{% elif top_k.boosted %}
            score * {{ by_key(top_k.allowed, 'item_key', 'boost') }}[col_key + 1] as rank_score
{% else %}
            score as rank_score
{% endif %}
        from totals
{% if weighted %}
        {{ where() }} score > 0
{% endif %}
{% if top_k.not_self %}
        {{ where() }} col_key <> left_rows.row_key
{% endif %}
{% if top_k.allowed %}
        {{ where() }} {{ by_key(top_k.allowed, 'item_key', 'boost') }}[col_key + 1] < 'infinity'
{% endif %}
        offset 0
    ),

    -- Enough that k are left after the excluded ones.
    leading_cols as (
        select col_key, score, {{ rounded('rank_score') }} as rank_score
        from eligible
        where rank_score > 0
        order by 3 desc, col_key
        -- A null is no limit.
        limit {{ top_k.k }}{{ ' + coalesce(cardinality(excluded.keys), 0)' if top_k.excluded else '' }}
    )

    select
        col_key,
        {{ 'score' if top_k.divisors else 'rank_score as score' }},
        row_number() over (order by rank_score desc, col_key rows unbounded preceding) as rank
    from leading_cols
{% if top_k.excluded %}
    where col_key not in (select unnest(excluded.keys))
{% endif %}
    order by rank_score desc, col_key
    limit {{ top_k.k }}
) as best
{% if parts > 1 %}
where left_rows.row_key % {{ parts }} = {{ part }}
{% endif %}
