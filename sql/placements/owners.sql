-- Whose each list is, and the item that it is shown beside, as text. One row per list.
select
    {{ key }},
    cast({{ user }} as {{ text }}) as user_id,
    cast({{ viewed }} as {{ text }}) as viewed_id
from {{ relation }} as owners
