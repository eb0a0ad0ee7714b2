{% from 'macros/forgotten.sql' import in_their_basket %}
{% set theirs %}
{% for column in columns %}
    {{ '' if loop.first else 'or ' }}{{ is_one_of(column | identifier, users) }}
{% endfor %}
{% if has_baskets %}
    -- A line with no user in one of their baskets is theirs too.
    or (user_id is null and {{ in_their_basket(table, 'lines', is_one_of('user_id', users)) }})
{% endif %}
{% endset %}
-- Delete some users' rows from a table, or show what that would leave.
{% if delete %}
delete from {{ table }} as lines where {{ theirs }}
{% else %}
select * from {{ table }} as lines where ({{ theirs }}) is not true
{% endif %}
