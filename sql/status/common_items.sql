-- The items in the most baskets, or with the most users, among those that a list may hold. One row per item.
-- For baskets, the events have them in the place of users.
with counted as (
    select item_id, count(distinct user_id) as units
    from {{ events }} as events
    group by item_id
),

everything as (
{% if units is none %}
    select count(distinct user_id) as units from {{ events }} as events
{% else %}
    select {{ units }} as units
{% endif %}
)

select
    counted.item_id,
    cast(counted.units as {{ double }}) / everything.units as share,
    everything.units
from counted
cross join everything
where counted.units > 0
{% if excluded %}
    and not {{ is_excluded('counted.item_id', excluded) }}
{% endif %}
{% if 'allowed' in tables %}
    and not exists (
        select 1
        from {{ tables.items }} as items
        left join {{ tables.allowed }} as allowed on allowed.item_key = items.item_key
        where items.item_id = counted.item_id and allowed.item_key is null
    )
{% endif %}
order by counted.units desc, {{ by_bytes('counted.item_id') }}
limit {{ limit }}
