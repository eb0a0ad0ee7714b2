{% from 'macros/events.sql' import is_type %}
{% set where = where_and() %}
-- The items that a list may hold. One row per item, with its boost and a number for its category.
with passing as (
    select
        sqlrec_key as item_key,
{% if boost %}
        coalesce(cast(({{ boost }}
        ) as {{ double }}), 1) as boost,
{% else %}
        {{ 1.0 }} as boost,
{% endif %}
        {{ category | identifier if category else 'cast(null as integer)' }} as category
    from (select item_id, item_key as sqlrec_key from {{ items }} as known) as {{ 'known' if catalog else 'items' }}
{% if catalog %}
    left join {{ catalog }} as items using (item_id)
{% endif %}
{% if available %}
    {{ where() }} coalesce(cast({{ available | identifier }} as boolean), true)
{% endif %}
{% if excluded %}
    {{ where() }} not {{ is_excluded('item_id', excluded) }}
{% endif %}
{% for condition in conditions %}
    {{ where() }} ({{ condition }}
        )
{% endfor %}
{% if withdrawals %}
    {{ where() }} item_id not in (
            select events.item_id from {{ events }} as events where {{ is_type('events.event', withdrawals) }}
        )
{% endif %}
)

select
    item_key,
    boost,
{% if category %}
    case when category is not null then cast(dense_rank() over (order by category) as integer) end as category
{% else %}
    category
{% endif %}
from passing
where boost > 0
