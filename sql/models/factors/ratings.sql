-- The known ratings. One row per user and rated item.
{% if facts %}
select user_key, item_key, cast(facts.max_rating as {{ double }}) as amount
from {{ pairs }} as pairs
cross join {{ facts }} as facts
{% else %}
select user_key, item_key, cast(rating as {{ double }}) as amount
from {{ pairs }} as pairs
where rating is not null
{% endif %}
