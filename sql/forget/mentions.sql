-- How many rows of a table name each of some users. One row per user that it names.
select user_id, count(*) as total
from (
{% for column in columns %}
    select cast({{ column | identifier }} as {{ text }}) as user_id
    from {{ relation }} as searched
    where {{ is_one_of(column | identifier, users) }}
    {{ '' if loop.last else 'union all' }}
{% endfor %}
) as mentions
group by user_id
