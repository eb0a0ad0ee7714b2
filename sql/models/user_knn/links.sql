-- The links that count. One row per user and user they are linked to.
with follows as (
    select user_id, followed_id, coalesce(weight, 1) as weight
    from {{ follows }} as follows
    where user_id <> followed_id and coalesce(weight, 1) > 0
)

{% if links == 'directed' %}
select user_id, followed_id, weight from follows
{% elif links == 'mutual' %}
select follows.user_id, follows.followed_id, follows.weight
from follows
join follows as back on back.user_id = follows.followed_id and back.followed_id = follows.user_id
{% else %}
select user_id, followed_id, max(weight) as weight
from (
    select user_id, followed_id, weight from follows
    union all
    select followed_id, user_id, weight from follows
) as both_ways
group by user_id, followed_id
{% endif %}
