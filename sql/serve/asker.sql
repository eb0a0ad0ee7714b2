-- The user who is asking. One row: key 0 if they are new since the build, and no id if they are unknown.
select
    coalesce(known.user_key, 0) as user_key,
    coalesce(
        known.user_id,
{% if follows %}
        (select user_id from {{ follows }} as follows where {{ is_one_of('user_id', [user]) }} limit 1),
{% endif %}
        (select user_id from {{ events }} as events limit 1)
    ) as user_id,
    cast({{ user }} as {{ text }}) as asked_id,
    1 as line
from (select 1 as one) as anyone
left join (
    select user_key, user_id from {{ users }} as users where {{ is_one_of('user_id', [user]) }}
) as known on true
