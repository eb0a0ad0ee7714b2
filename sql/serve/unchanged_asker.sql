-- The user who is asking, if the model knows them and nothing has been posted about them since. One row or none.
select user_key, user_id, cast({{ user }} as {{ text }}) as asked_id, 1 as line
from {{ users }} as users
where {{ is_one_of('user_id', [user]) }}
{% if posted %}
    and not exists (
        select 1 from {{ posted }} as posted where posted.user_id = {{ user }} and posted.position > {{ position }}
    )
{% endif %}
