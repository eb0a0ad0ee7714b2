{% from 'macros/exact.sql' import rounded %}
{% macro on_grid(value) %}(({{ value }} + {{ credits.grid }}) - {{ credits.grid }}){% endmacro %}
-- PostgreSQL only: what is credited with the most of each score, for one user at a time. One row per user and item.
select listed.row_key as user_key, best.item_key, best.kind_key, best.cause_key
from {{ listed_rows }} as listed
join {{ left_rows }} as left_rows using (row_key)
{% if own_rows %}
left join {{ own_rows }} as own using (row_key)
{% endif %}
cross join lateral (
    with entries as (
        select
            unnest(left_rows.keys) as inner_key,
            {{ 'unnest(left_rows.weights)' if credits.left.weight else 1.0 }} as weight,
            unnest(left_rows.kind_keys) as kind_key,
            unnest(left_rows.cause_keys) as cause_key
    ),

    -- `offset 0` keeps a subquery apart, so that it is an index look-up, or is worked out once.
    terms as (
        select
            entries.kind_key,
            entries.cause_key,
            found.item_key,
            entries.weight{{ ' * right_rows.weights[found.place]' if credits.right.weight else '' }} as term
        from entries
        cross join lateral (
            select * from {{ right_rows }} where row_key = entries.inner_key and keys && listed.keys offset 0
        ) as right_rows
        cross join lateral (
            select item_key, array_position(right_rows.keys, item_key) as place
            from (select unnest(listed.keys) as item_key) as items
            offset 0
        ) as found
        where found.place is not null
    ),

    credited as (
        select item_key, kind_key, cause_key, term
        from terms
{% if own_rows %}
        where kind_key <> {{ shared }}
        union all
        select unnest(sharing.item_keys), 0, shares.cause_key, unnest(sharing.terms) * shares.ours * shares.theirs / {{ rounded('shares.whole') }}
        from (
            select cause_key, array_agg(item_key) as item_keys, array_agg(term) as terms
            from terms
            where kind_key = {{ shared }}
            group by cause_key
        ) as sharing
        cross join lateral (
            select cause_key, ours, theirs, sum({{ on_grid('ours * theirs') }}) over () as whole
            from (
                select cause_key, own.weights[array_position(own.keys, cause_key)] as ours, theirs
                from (
                    select unnest(keys) as cause_key, unnest(weights) as theirs
                    from {{ offered_rows }}
                    where row_key = sharing.cause_key
                ) as offered
                -- With `is true`, the user's keys are hashed once, and not joined anew to each of these rows.
                where (cause_key in (select unnest(own.keys))) is true
            ) as compared
        ) as shares
{% endif %}
    )

    select distinct on (item_key) item_key, kind_key, cause_key
    from credited
    group by item_key, kind_key, cause_key
    order by item_key, sum({{ on_grid('term') }}) desc, kind_key, cause_key
) as best
{% if parts > 1 %}
where listed.row_key % {{ parts }} = {{ part }}
{% endif %}
