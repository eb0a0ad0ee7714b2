{% set theirs %}
{% if kind == 'events' %}
    {{ is_one_of('user_id', users) }}
    -- A line with no user in one of their baskets is theirs too.
    or (user_id is null and basket_id in (select basket_id from {{ table }} where {{ is_one_of('user_id', users) }}))
{% else %}
    {{ is_one_of('user_id', users) }} or {{ is_one_of('followed_id', users) }}
{% endif %}
{% endset %}
-- DuckDB only. Delete some users' loaded events or links, or show what that would leave.
{% if delete %}
delete from {{ table }} where {{ theirs }}
{% else %}
select * from {{ table }} where ({{ theirs }}) is not true
{% endif %}
