-- The user's own query, over files that are named by their stems.
with
{% for name, table in tables | items %}
{{ name | identifier }} as (
    select
    {% for column, type in table.columns %}
        {% if type %}cast(c{{ loop.index0 }} as {{ type }}){% else %}c{{ loop.index0 }}{% endif %} as {{ column | identifier }},
    {% endfor %}
    from {{ table.rows }}
){{ '' if loop.last else ',' }}
{% endfor %}
select * from (
{{ query }}
)
