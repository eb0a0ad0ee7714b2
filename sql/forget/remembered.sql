{% from 'macros/forgotten.sql' import is_forgotten %}
-- The events or links that name no forgotten user.
select everyone.*
from {{ relation }} as everyone
where {{ 'user_id is not null' if has_baskets else 'true' }}
{% for column in columns %}
    and not coalesce({{ is_forgotten(forgotten, column | identifier) }}, false)
{% endfor %}
{% if has_baskets %}
union all
-- A line with no user in one of their baskets is theirs too. It is apart, so that one user's look-up skips it.
select guests.*
from {{ relation }} as guests
where guests.user_id is null
    and not exists (
        select 1
        from {{ relation }} as theirs
        where theirs.basket_id = guests.basket_id and {{ is_forgotten(forgotten, 'theirs.user_id') }}
    )
{% endif %}
