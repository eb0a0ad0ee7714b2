{% from 'macros/exact.sql' import on_grid %}
-- Fold users in: their row of the filled matrix, times the item factors. One row per user and factor. DuckDB only.
with vectors as (
    select item_key, list(weight order by factor) as vector
    from {{ items }} as items
    where item_key in (select item_key from {{ entries }} as entries)
    group by item_key
),

-- A column for each factor is several times as quick to add up as a row for each.
wide as (
    select item_key{% for factor in range(1, count + 1) %}, vector[{{ factor }}] as factor_{{ factor }}{% endfor %}

    from vectors
),

-- The grid follows the user's largest entry, which may be a play count or a long-decayed weight.
grids as (
    select user_key, pow(2, ceil(log2(max(abs(amount)) + 1e-300))) as largest
    from {{ entries }} as entries
    group by user_key
),

totals as (
    select
        entries.user_key,
        {{ 'max(entries.user_part)' if sums else 0 }} as user_part,
        cast([
{% for factor in range(1, count + 1) %}
{% set term %}entries.amount * wide.factor_{{ factor }}{% endset %}
            sum({{ on_grid(term, 'grids.largest') }}),
{% endfor %}
        ] as double[]) as vector
    from {{ entries }} as entries
    join grids on grids.user_key = entries.user_key
    join wide on wide.item_key = entries.item_key
    group by entries.user_key
),

long as (
    select user_key, user_part, cast(generate_subscripts(vector, 1) as integer) as factor, unnest(vector) as weight
    from totals
)

{% if sums %}
-- The fill's share was summed over all items when fitting.
select long.user_key, long.factor, long.weight + sums.of_parts + long.user_part * sums.of_ones as weight
from long
join {{ sums }} as sums on sums.factor = long.factor
{% else %}
select user_key, factor, weight
from long
{% endif %}
