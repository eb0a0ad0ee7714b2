{% from 'macros/causes.sql' import named %}
-- Lists with the largest cause of each score: an item, another user or a label. One row per user and rank.
select
    lists.*,
{% if main %}
    case
        -- A label can be a sentence about its cause: "people who viewed {} bought this".
        when main.label like '%{}%' and cause.item_id is not null then replace(main.label, '{}', cast(cause.item_id as {{ text }}))
        else coalesce(cast(cause.item_id as {{ text }}), 'user ' || cast(neighbor.user_id as {{ text }}), main.label)
    end as reason,
    cause.item_key as reason_key
from {{ lists }} as lists
left join {{ main }} as main on main.user_key = lists.user_key and main.item_key = lists.item_key
{{ named(main, 'main', tables, none) }}
{% else %}
    cast(null as {{ text }}) as reason,
    cast(null as integer) as reason_key
from {{ lists }} as lists
{% endif %}
