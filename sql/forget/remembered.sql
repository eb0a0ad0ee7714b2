{% from 'macros/forgotten.sql' import in_their_basket, is_forgotten %}
{% set where = where_and() %}
-- The events or links that name no forgotten user.
select everyone.*
from {{ relation }} as everyone
{% if has_baskets %}
{{ where() }} user_id is not null
{% endif %}
{% for column in columns %}
{{ where() }} not coalesce({{ is_forgotten(forgotten, column | identifier) }}, false)
{% endfor %}
{% if has_baskets %}
union all
-- A line with no user in one of their baskets is theirs too. It is apart, so that one user's look-up skips it.
select guests.*
from {{ relation }} as guests
where guests.user_id is null
    and not {{ in_their_basket(relation, 'guests', is_forgotten(forgotten, 'user_id')) }}
{% endif %}
