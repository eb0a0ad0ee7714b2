{# The columns because_key and label, from kind and cause_key. The trend is no item or user, so it is a label. #}
{% macro key_or_label() -%}
    case when kind <> 'trending' then cause_key end as because_key,
    case when kind = 'trending' then kind end as label
{%- endmacro %}

{# A cause is an item, another user or a label. These joins put the ids, and the item's title, beside `causes`.
   Each lookup is narrowed first, since a plain outer join would read every user to name none. #}
{% macro named(causes, alias, tables, titles) -%}
left join (
    select item_key, item_id, users
    from {{ tables.items }} as items
    where item_key in (select because_key from {{ causes }} as causes where kind = 'item')
) as cause on cause.item_key = {{ alias }}.because_key and {{ alias }}.kind = 'item'
left join (
    select user_key, user_id
    from {{ tables.users }} as users
    where user_key in (select because_key from {{ causes }} as causes where kind = 'user')
) as neighbor on neighbor.user_key = {{ alias }}.because_key and {{ alias }}.kind = 'user'
{% if titles %}
left join {{ titles }} as cause_titles on cause_titles.item_id = cause.item_id
{% endif %}
{%- endmacro %}
