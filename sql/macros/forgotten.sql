{# Whether `sqlrec forget` has erased this id. Null for a guest. #}
{% macro is_forgotten(forgotten, id) -%}
    {{ 'to_hex' if dialect == 'bigquery' else '' }}(md5({{ forgotten.salt }} || cast({{ id }} as {{ text }}))) in ({{ commas(forgotten.hashes) }})
{%- endmacro %}

{# The baskets that only these users filled. One row per basket id and day, since a till's numbers start again. #}
{% macro their_baskets(events, is_theirs) -%}
    select basket_id, basket_day, user_id, is_always_theirs
    from (
        select
            basket_id,
            cast(named.timestamp as date) as basket_day,
            min(cast(user_id as {{ text }})) as user_id,
            min(case when {{ is_theirs }} then 1 else 0 end) = 1 as is_theirs,
            min(min(case when {{ is_theirs }} then 1 else 0 end)) over (partition by basket_id) = 1 as is_always_theirs
        from {{ events }} as named
        where user_id is not null
            and basket_id in (select basket_id from {{ events }} as own where {{ is_theirs }})
        group by basket_id, cast(named.timestamp as date)
    ) as baskets
    where is_theirs
{%- endmacro %}

{# Whether a line is in `theirs`, a row of their_baskets. Without a date, nobody else may have used the id. #}
{% macro is_in_basket(line) -%}
    theirs.basket_id = {{ line }}.basket_id and (
        theirs.basket_day = cast({{ line }}.timestamp as date)
        or (theirs.is_always_theirs and (theirs.basket_day is null or {{ line }}.timestamp is null))
    )
{%- endmacro %}

{# Whether `line`, the alias of a row with no user, is in a basket that only these users filled. #}
{% macro in_their_basket(events, line, is_theirs) -%}
    exists (
        select 1
        from (
            {{ their_baskets(events, is_theirs) }}
        ) as theirs
        where {{ is_in_basket(line) }}
    )
{%- endmacro %}
