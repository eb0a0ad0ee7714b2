{% macro listed(build) %}
    -- As text, since a source's id types can change between builds.
    select cast(users.user_id as {{ text }}) as user_id, cast(items.item_id as {{ text }}) as item_id
    from (
        select user_key, item_key from {{ build.ranked }} as ranked
        union all
        select user_key, item_key from {{ build.fills }} as fills
    ) as lists
    join {{ build.users }} as users on users.user_key = lists.user_key
    join {{ build.items }} as items on items.item_key = lists.item_key
    where cast(users.user_id as {{ text }}) in (select user_id from compared)
{% endmacro %}
-- The size of a build, and how much its lists differ from the last one's. One row.
with sizes as (
    select
        (select count(*) from {{ tables.users }} as users) as users,
        (select count(*) from {{ tables.items }} as items) as items,
        (select count(*) from {{ tables.ranked }} as ranked) as ranked,
        (select count(*) from {{ tables.fills }} as fills) as fills
){% if previous %},

-- Up to about 20,000 evenly spaced users who were in both builds.
compared as (
    select cast(users.user_id as {{ text }}) as user_id
    from {{ tables.users }} as users
    cross join sizes
    join {{ previous.users }} as earlier on cast(earlier.user_id as {{ text }}) = cast(users.user_id as {{ text }})
    where mod(users.user_key, cast(floor(sizes.users / 20000) as integer) + 1) = 0
),

new_rows as (
{{ listed(tables) }}),

old_rows as (
{{ listed(previous) }}){% endif %}


select
    users,
    items,
    ranked + fills as recommendations,
    cast(fills as {{ double }}) / nullif(ranked + fills, 0) as fallback_share,
{% if previous %}
    (
        select avg(case when old_rows.item_id is null then {{ 1.0 }} else {{ 0.0 }} end)
        from new_rows
        left join old_rows on old_rows.user_id = new_rows.user_id and old_rows.item_id = new_rows.item_id
    ) as changed_share
{% else %}
    cast(null as {{ double }}) as changed_share
{% endif %}
from sizes
