{% set where = where_and() %}
-- One of a model's tables, without the rows of some users. They are named there by id or by key.
select
{% for column in columns %}
{% if column == 'reason' %}
    -- Another user's reason may name them too.
    case when reason not in ({% for id in user_ids %}'user ' || {{ id }}{{ '' if loop.last else ', ' }}{% endfor %}) then reason end as reason
{%- else %}
    {{ column | identifier }}
{%- endif %}{{ '' if loop.last else ',' }}
{% endfor %}
from {{ table }} as kept
{% for column in id_columns %}
{{ where() }} not coalesce({{ is_one_of(column | identifier, user_ids) }}, false)
{% endfor %}
{% for column in key_columns %}
{{ where() }} coalesce({{ column | identifier }}, -1) not in ({{ commas(user_keys) }})
{% endfor %}
