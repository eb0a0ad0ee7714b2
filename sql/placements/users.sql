-- Who gets a stored list. One row per user, and one with no id for a new visitor.
select user_key, user_id from {{ users }} as users
union all
select 0, null
{% if described %}
union all
-- Someone with no events yet may already have said that they are a vegan.
select
    cast(highest.user_key + row_number() over (order by {{ by_bytes('described.user_id') }}) as integer),
    described.user_id
from {{ described }} as described
cross join (select coalesce(max(user_key), 0) as user_key from {{ users }} as users) as highest
where not exists (select 1 from {{ users }} as users where users.user_id = described.user_id)
{% if excluded %}
    and not {{ is_excluded('described.user_id', excluded) }}
{% endif %}
{% endif %}
