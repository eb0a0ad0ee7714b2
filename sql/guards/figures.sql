-- What one model serves, in the figures that the guards compare with those of the build before. One row.
with lists as (
    select item_key, rank, 0 as is_fill from {{ tables.ranked }} as ranked
    union all
    select item_key, rank, 1 as is_fill from {{ tables.fills }} as fills
),

listed as (
    select
        count(case when rank = 1 then 1 end) as users,
        count(*) as list_rows,
        count(distinct item_key) as listed,
        avg(cast(is_fill as {{ double }})) as fallback
    from lists
)

select
    listed.*,
    (select count(*) from {{ tables.get('allowed') or tables.items }} as allowed) as available,
    (select count(*) from {{ tables.items }} as items where in_catalog and users > 0) as in_catalog,
    (select count(distinct item_key) from {{ tables.similar }} as pairs) as with_similar,
    (
        select count(*)
        from {{ tables.users }} as users
{% if earlier_users %}
        -- As text, since a source's id types can change between builds.
        where cast(user_id as {{ text }}) in (select cast(user_id as {{ text }}) from {{ earlier_users }} as earlier)
{% endif %}
    ) as same_users
from listed
