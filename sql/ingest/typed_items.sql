-- One row per item in a source, from its last row there, with the user's columns named and typed.
{% import "ingest/cells.sql" as read %}
with texts as (
    select
        item_id,
        position,
        {% for column in columns %}
        {% if column.reading == 'as_is' %}
        {{ column.source }}
        {% elif column.reading == 'text' %}
        {{ read.tidy('cast(' ~ column.source ~ ' as varchar)', rules) }}
        {% else %}
        {{ read.value_text(column.source, rules) }}
        {% endif %}
            as v{{ loop.index }},
        {% endfor %}
    from {{ rows }}
    where position in (select max(position) from {{ rows }} group by item_id)
)

select
    item_id,
    {% for column in columns %}
    {% set value = 'v' ~ loop.index %}
    {% if column.reading == 'number' %}
    {{ read.number(value, column.decimal_mark) }}
    {% elif column.reading == 'flag' %}
    {{ read.flag(value) }}
    {% elif column.reading in ('integer', 'date', 'time') %}
    cast({{ value }} as {{ {'integer': 'bigint', 'date': 'date', 'time': 'timestamp'}[column.reading] }})
    {% else %}
    {{ value }}
    {% endif %}
        as {{ column.name | identifier }},
    {% endfor %}
from texts
order by texts.position
