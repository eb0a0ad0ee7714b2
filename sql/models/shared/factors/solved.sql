{% set size = ridges | length if ridges else none %}
-- Users' factors: stored ones, or else the solution of gram * factors = target. One row per user and factor. DuckDB only.
with fresh as (
    select entries.user_key, entries.amount, entries.item_key, list(items.weight order by items.factor) as vector
    from {{ entries }} as entries
    join {{ matches }} as matches on matches.user_key = entries.user_key and matches.stored_key is null
    join {{ fitted.items }} as items on items.item_key = entries.item_key
    group by entries.user_key, entries.item_key, entries.amount
),

histories as (
    select
        user_key,
        -- An item's last factor is its usual rating, where the fit is to known ratings.
        list(amount{{ ' - vector[-1]' if ridges else '' }} order by item_key) as amounts,
        list(vector order by item_key) as vectors
    from fresh
    group by user_key
),

by_factor as (
    select
        user_key,
        amounts,
        list_transform(
            generate_series(1, {{ size or 'len(vectors[1])' }}),
            lambda factor: list_transform(vectors, lambda vector: vector[factor])
        ) as columns
    from histories
),

{% if ridges %}
-- Each row of the normal equations, with its target at the end.
systems as (
    select
        user_key,
        list_transform(columns, lambda ours, i: list_append(
            list_transform(columns, lambda theirs, j:
                list_dot_product(ours, theirs) + case when i <> j then 0 when i = 1 then {{ ridges[0] }} else {{ ridges[1] }} end
            ),
            list_dot_product(ours, amounts)
        )) as system
    from by_factor
),

{% endif %}
{% if ridges and sweeps %}
-- Coordinate descent. Each step sets one factor to its best value, and only the first, the user's bias, may be negative.
solutions as (
    select
        user_key,
        list_append(list_reduce(
            flatten(list_transform(range({{ sweeps }}), lambda sweep: list_transform(system, lambda line, i: list_append(line, i)))),
            lambda point, move: point[:move[-1]::integer - 1]
                || [greatest(
                    case when move[-1] > 1 then 0 end,
                    point[move[-1]::integer] + (move[-2] - list_dot_product(move[:-3], point)) / move[move[-1]::integer]
                )]
                || point[move[-1]::integer + 1:],
            list_transform(system, lambda line: {{ 0.0 }})
        ), 1) as solution
    from systems
)
{% elif ridges %}
-- Gauss-Jordan elimination leaves the solution in the last column.
eliminated as (
    with recursive rounds as (
        select user_key, 1 as pivot_at, system from systems
        union all
        select
            user_key,
            pivot_at + 1,
            list_transform(system, lambda line, i: list_transform(line, lambda cell, j:
                case when i = pivot_at then cell / lead[pivot_at] else cell - line[pivot_at] * lead[j] / lead[pivot_at] end
            ))
        from (select *, system[pivot_at] as lead from rounds where pivot_at <= {{ size }}) as unfinished
    )
    select user_key, system from rounds where pivot_at > {{ size }}
),

solutions as (
    select user_key, list_append(list_transform(system, lambda line: line[-1]), 1) as solution
    from eliminated
)
{% else %}
-- The steps of coordinate descent: in each sweep, every row of the Gram matrix followed by its number.
descent as (
    select list(line order by sweep, other) as moves
    from (
        select other, list_append(list(weight order by factor), other) as line from {{ fitted.gram }} as gram group by other
    ) as lines
    cross join generate_series(1, {{ sweeps }}) as sweeps (sweep)
),

targets as (
    select user_key, list_transform(columns, lambda ours: list_dot_product(ours, amounts)) as target
    from by_factor
),

-- Each step sets one factor to its best value that is not negative. The Gram matrix has 1 on its diagonal.
solutions as (
    select
        user_key,
        list_reduce(
            descent.moves,
            lambda point, move: point[:move[-1]::integer - 1]
                || [greatest(0, point[move[-1]::integer] + target[move[-1]::integer] - list_dot_product(move[:-2], point))]
                || point[move[-1]::integer + 1:],
            list_transform(target, lambda each: {{ 0.0 }})
        ) as solution
    from targets
    cross join descent
)
{% endif %}

select user_key, cast(generate_subscripts(solution, 1) as integer) as factor, unnest(solution) as weight
from solutions
union all
select matches.user_key, users.factor, users.weight
from {{ matches }} as matches
join {{ fitted.users }} as users on users.user_key = matches.stored_key
